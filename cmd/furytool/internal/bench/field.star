# The benchmark's server: players stand on a grid of 16 by 16, and each sees about twenty others.

def on_join(client):
    row, column = client.id // 16 % 16, client.id % 16
    world.spawn("PlayerReplicationInfo", client = client, fields = {"PlayerName": "Player%d" % client.id})
    pc = world.spawn("ArenaController", client = client, private = True, fields = {"Role": "ROLE_AutonomousProxy"})
    pawn = world.spawn("ArenaPawn", client = client, at = (1000 * column, 1000 * row, 100), fields = {"Health": 100, "Owner": pc})
    pc.Pawn = pawn
    pc.ClientRestart(pawn)
    client.view(pawn, 2650)

def on_ServerMove(client, pc, args):
    pc.Pawn.Location = args.Where
    pc.ClientAckGoodMove(args.TimeStamp)
