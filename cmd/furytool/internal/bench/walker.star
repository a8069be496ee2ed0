# The benchmark's bot. It moves 20 times a second. At the end it prints how many moves it counts, how many
# others it saw, and how long each answer took. Moves of its last half second, which may be under way, do not count.

sent, waits, seen = [], {}, []

def on_ClientRestart(client, pc, args):
    x, y, z = args.NewPawn.Location

    def move():
        angle = world.time + client.id
        sent.append(world.time)
        pc.ServerMove(TimeStamp = len(sent), Where = (x + 300 * math.cos(angle), y + 300 * math.sin(angle), z))

    world.every(0.05, move)
    world.every(2, lambda: seen.append(len(world.actors("Pawn")) - 1))

def on_ClientAckGoodMove(client, pc, args):
    waits[int(args.TimeStamp)] = world.time - sent[int(args.TimeStamp) - 1]

def on_leave(client):
    counted = len(sent) - 10
    print("moves", counted, sorted(seen)[len(seen) // 2], *[wait for move, wait in waits.items() if move <= counted])
