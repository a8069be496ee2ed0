# The soak's bot. It prints 1 for each sum that its own world has too, and otherwise 0.

def on_message(client, message):
    if message.name == "SUM":
        own = hash(str(sorted([rock.Health for rock in world.actors("ArenaPawn")])))
        print("equal", int(message.fields["VALUES"] == str(own)))
