# Fury from JOIN to a walking pawn, by the steps that James's devlog reports.
#
# NEVER TRIED ON THE REAL CLIENT. It is tested only on the stand-in classes of fury-stand-ins.toml.
# Names marked "unpublished" are placeholders: take the real ones, and each call's arguments, from `furytool classes`.

PLAYER_INFO = "GOPlayerReplicationInfo"  # unpublished; the game class's defaults name it. A stock one is silently refused
HUD = 1  # the object of GOCombatHUD. With packages, write "GOGame.GOCombatHUD"
START = (0, 0, 500)  # with packages, world.placed("GOPlayerStart")[0].location; at 0,0,0 the pawn falls for ever
SETTLE = 0.5  # seconds. An actor that is opened at once may miss the client's own set-up

def on_start():
    world.spawn("GameReplicationInfo")

def on_join(client):
    world.after(SETTLE, lambda: enter(client), client)

def enter(client):
    info = world.spawn(PLAYER_INFO, client = client)

    # Without these roles the client sends no calls.
    pc = world.spawn("GOCombatPlayerController", client = client, private = True, fields = {"Role": "ROLE_AutonomousProxy", "RemoteRole": "ROLE_Authority"})
    pawn = world.spawn("GOCombatAvatar", client = client, at = START, fields = {"Physics": 1})  # PHYS_Walking

    # References follow by themselves, once their actors are open.
    world.set(pc, {"PlayerReplicationInfo": info, "Pawn": pawn})
    world.set(pawn, {"PlayerReplicationInfo": info, "Controller": pc})

    # The loading screen needs all four. The body is drawn only once it has parts and a weapon type, whose fields are unpublished.
    pc.ClientRestart(pawn)
    pc.ClientSetHUD(HUD)  # the call's name is inferred
    pc.ClientNotificationOfAvailableCacheEntries([0])
    pawn.OnSendDataToClientComplete()

    # Without this, "Connection Interrupted" shows.
    pc.ClientSetServerTime(world.time)
    world.every(15, lambda: pc.ClientSetServerTime(world.time), client)

def on_ServerMove(client, pc, args):
    world.set(pc.Pawn, {"Location": args.ClientLoc}, skip = client)  # the arguments' names are unpublished
    pc.ClientAckGoodMove(args.TimeStamp)  # or the client keeps sending DualServerMove
