# The soak's server. In each round the world changes for two seconds and then rests. Well into
# the rest, each client that has been there for it is sent a sum of the world, to compare with its own.

ROUND, BUSY, SUMMED = 10, 2, 7

def on_start():
    world.state["rocks"] = []
    world.every(0.05, stir)
    world.after(SUMMED, lambda: world.every(ROUND, announce))

def stir():
    if world.time % ROUND > BUSY:
        return
    rocks = world.state["rocks"]
    rocks.append(world.spawn("ArenaPawn", at = (0, 0, 0), fields = {"Health": 1}))
    if len(rocks) > 60:
        world.destroy(rocks.pop(int(60 * world.random())))
    for _ in range(10):
        rocks[int(len(rocks) * world.random())].Health = 1 + int(100000 * world.random())

def announce():
    for client in world.clients:
        if world.time - client.state["since"] > SUMMED - BUSY:
            client.send("SUM VALUES=%d" % hash(str(sorted([rock.Health for rock in world.state["rocks"]]))))

def on_join(client):
    client.state["since"] = world.time
    world.spawn("PlayerReplicationInfo", client = client, fields = {"PlayerName": "Player%d" % client.id})
    world.spawn("ArenaController", client = client, private = True)
