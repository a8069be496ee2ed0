# Sets a value of every type on Yard's Gauge, which a real client then logs.

def on_start():
    beacon = world.spawn(world.placed("Beacon")[0].path)
    walker = world.spawn("Walker", at = (100.5, 200.25, -200))
    tally = {"Count": -70000, "bDone": True, "Rank": 200}
    world.spawn("Gauge", at = (10.5, -20.25, 30), fields = {
        "bFlag": True, "Small": 255, "Mood": "MOOD_Wild", "Pair": "PAIR_Right", "Four": "FOUR_D", "Whole": -2147483648, "Part": -0.125,
        "Words": "two words", "Wide": "Жé", "Word": "OnlyInYard", "Kind": "Coin", "Picture": "Engine.S_Light", "Placed": beacon, "Roamer": walker,
        "Spot": (1, -30000, 7), "Turn": (1028, 40000, -516), "Flat": {"X": 1, "Y": -2, "Z": 30000, "W": -777}, "Tint": {"R": 1, "G": 2, "B": 3, "A": 4},
        "Sum": tally, "Sums": {1: tally}, "Line": dict(tally, Label = "PlayerWalking", Weight = 1.5), "Ticket": {"Who": "me", "Number": 9},
        "Way": {"Stops": [(1, 2, 3), (-4, 5, 6)], "Score": tally, "Goal": beacon, "Facing": (0, 1024, 0), "Mood": "MOOD_Wary"},
        "Row": [1, 2, 3, 4, 5], "Notes": {2: "third"},
    })

def on_join(client):
    pawn = world.spawn("YardPlayer", client = client, at = world.placed("PlayerStart")[0].location)
    world.set(pawn, {"Role": "ROLE_AutonomousProxy", "bNetOwner": True, "HUDType": "Yard.YardHUD"}, to = client)
    world.after(1, lambda: world.set(world.actors("Gauge")[0], {"Step": client.id}))
