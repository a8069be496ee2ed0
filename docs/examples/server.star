# A server for the made-up game in corpus/arena: each player gets a pawn, and sees the others move and talk.

def on_start():
    world.spawn("GameReplicationInfo")

def on_join(client):
    info = world.spawn("PlayerReplicationInfo", client = client, fields = {"PlayerName": client.options.get("Name", "Player%d" % client.id)})
    pc = world.spawn("ArenaController", client = client, private = True, fields = {"Role": "ROLE_AutonomousProxy"})
    pawn = world.spawn("ArenaPawn", client = client, at = (0, 0, 100), fields = {"Health": 100, "Owner": pc, "Role": "ROLE_SimulatedProxy"})
    world.set(pawn, {"Role": "ROLE_AutonomousProxy"}, to = client)
    pc.Pawn, info.Owner = pawn, pawn
    pc.ClientRestart(pawn)

def on_ServerMove(client, pc, args):
    pc.Pawn.Location = args.Where
    pc.ClientAckGoodMove(args.TimeStamp)

def on_ServerSay(client, pc, args):
    for other in world.actors("PlayerController"):
        other.ClientMessage(args.Text)
