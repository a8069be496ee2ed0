# A player for Unreal Tournament's own server, or for engine1.star: it walks in a circle and says hello.

def on_spawn(client, actor):
    if actor in world.actors("PlayerPawn") and actor.bNetOwner:
        world.every(0.05, lambda: step(actor))
        world.after(1, lambda: actor.Say("hello from " + client.options["Name"]))

def step(pawn):
    # The server wants the push ten times as large. It works out where the pawn goes, and says so.
    push = (20000 * math.cos(world.time), 20000 * math.sin(world.time), 0)
    here = world.state.get("at", pawn.Location)
    pawn.ServerMove_v2(TimeStamp = world.time, InAccel = push, ClientLoc = [at + way / 2000 for at, way in zip(here, push)])

def on_ClientAdjustPosition(client, pawn, args):
    world.state["at"] = (args.NewLocX, args.NewLocY, args.NewLocZ)

def on_TeamMessage(client, pawn, args):
    print(args.PRI.PlayerName if args.PRI else "somebody", "says:", args.S)
