// Package actor decodes and encodes the payloads of actor channels, in Unreal
// Engine 1, 2 and 3.
//
//	field         encoding                present
//	archetype     an object reference     in an open
//	location      a vector                in the open of a spawned actor
//	rotation      as the class says       after that, if the class has one
//	player_index  8 bits                  in an open, if the class has one
//	  then, to the payload's end, any number of:
//	handle        Int(Class.Handles)      always
//	index         8 bits                  for a fixed array
//	value         as the field's type     always, and with no length
//
// So one unknown field hides all that follows it. These values differ by engine:
//
//	type    engine 1                engine 2                engine 3
//	object  1, Int(channels); or    as engine 1             1, Int(channels); or
//	        0, Int(objects)                                 0, 31 bits
//	name    Int(names + 1)          as engine 1             1, 10 bits
//	vector  n in 4 bits, then       n = Int(20), then       as engine 2
//	        3 x Int(2^(n+2))        the same
//
// docs/protocol.md gives the evidence.
//
// There are three levels. A [Cursor] and an [Appender] read and write one typed
// [Value] at a time. A [Body] is a whole payload in those types. A [Payload] is
// the same in text, as records and profiles spell it.
package actor
