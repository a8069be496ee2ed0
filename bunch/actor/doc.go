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
// So one unknown field hides all that follows it. Games write some types in different
// ways, and a [Dialect] has the [Form] of each for one connection. docs/protocol.md gives the
// forms and their evidence. A reading that does not fit its bits has a [Doubt].
//
// There are three levels. A [Cursor] and an [Appender] read and write one typed
// [Value] at a time. A [Body] is a whole payload in those types. A [Payload] is
// the same in text, as records and profiles spell it.
package actor
