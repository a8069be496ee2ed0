# A player for server.star: it walks in a circle, says hello, and fails unless it sees another pawn move.

def on_ClientRestart(client, pc, args):
    client.state["pc"] = pc
    pc.ServerSay("hello from %d" % client.id)
    world.every(0.05, lambda: step(client, pc))

def step(client, pc):
    angle, radius = world.time + client.id, 200 + 100 * client.id
    pc.ServerMove(TimeStamp = world.time, Where = (radius * math.cos(angle), radius * math.sin(angle), 100))
    for pawn in world.actors("Pawn"):
        if pawn != pc.Pawn and pawn.Location != (0, 0, 100) and "saw" not in client.state:
            client.state["saw"] = pawn
            print("I see", pawn, "move")

def on_leave(client):
    if "saw" not in client.state:
        fail("nobody else moved")
