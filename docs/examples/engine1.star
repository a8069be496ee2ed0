# A server for Unreal Engine 1, on which real clients walk, see each other and chat.
# It was tried with Unreal Tournament's client, version 469, and the small game Yard.

PLAYER, HUD = "YardPlayer", "Yard.YardHUD"  # for another game, name its own classes
SIGHT = 4000

def level_info():
    return world.placed("LevelInfo")[0].path

def on_start():
    # The level's own actor tells a client which call to move by.
    world.spawn(level_info(), fields = {"ServerMoveVersion": 3})
    world.state["game"] = world.spawn("GameReplicationInfo", fields = {"GameName": "Yard"})
    world.state["floor"] = level_info()

def on_join(client):
    starts = world.placed("PlayerStart")
    pawn = world.spawn(PLAYER, client = client, at = starts[client.id % len(starts)].location)
    pawn.PlayerReplicationInfo = world.spawn("PlayerReplicationInfo", client = client, fields = {
        "PlayerName": client.options.get("Name", "Player"),
        "PlayerID": client.id,
        "Owner": pawn,
    })
    world.set(pawn, {"Base": world.state["floor"]}, skip = client)  # what it stands on

    # A client takes the pawn that has this role and bNetOwner, so only its owner is told.
    world.set(pawn, {"Role": "ROLE_AutonomousProxy", "bNetOwner": True, "HUDType": HUD, "GameReplicationInfo": world.state["game"]}, to = client)
    client.view(pawn, SIGHT)

def on_ServerMove_v2(client, pawn, move):
    # The server runs no physics. It believes the client, and tells the others.
    then, was = client.state.get("move", (move.TimeStamp, move.ClientLoc))
    elapsed = move.TimeStamp - then
    if elapsed < 0:
        return
    client.state["move"] = (move.TimeStamp, move.ClientLoc)
    x, y, z = move.ClientLoc
    vx, vy, vz = [(now - before) / elapsed if elapsed else 0 for now, before in zip(move.ClientLoc, was)]
    world.set(pawn, {"Location": (x, y, z), "Velocity": (vx, vy, vz)}, skip = client)

    # Until a move is answered, the client keeps it and plays it again.
    pawn.ClientAdjustPosition(move.TimeStamp, "PlayerWalking", "PHYS_Walking", x, y, z, vx, vy, vz, world.state["floor"])

def on_Say(client, pawn, args):
    for listener in world.actors(PLAYER):
        listener.TeamMessage(pawn.PlayerReplicationInfo, args.Msg, "Say", True)
