package script

import (
	"errors"
	"fmt"

	"go.starlark.net/starlark"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/handshake/host"
)

// The methods of world that only a server has.

func (s *Server) spawn(in call) (starlark.Value, error) {
	var (
		spawn      host.Spawn
		at, facing starlark.Value
		owner      *client
		fields     starlark.IterableMapping = new(starlark.Dict)
	)
	err := in.unpack("cls", &spawn.Class, "at??", &at, "facing??", &facing, "client??", &owner, "private??", &spawn.Private, "fields??", &fields)
	if err != nil {
		return nil, err
	}
	spawn.Owner = owner.inHost()
	spawn.At, err = s.engine.pose(&actor.Field{Name: "at", Type: actor.Vector}, at)
	if err != nil {
		return nil, err
	}
	spawn.Facing, err = s.engine.pose(&actor.Field{Name: "facing", Type: actor.Rotator}, facing)
	if err != nil {
		return nil, err
	}
	spawned, err := s.host.Spawn(spawn)
	if errors.Is(err, host.ErrNoClass) {
		return nil, s.engine.noClass(spawn.Class)
	}
	if err != nil {
		return nil, err
	}
	a := actorValue{s.engine, spawned}
	err = s.setAll(a, fields, host.Audience{})
	if err != nil {
		s.host.Destroy(spawned) // before any client has heard of it
	}
	return a, err
}

// setAll sets every field or, if one is wrong, none.
func (s *Server) setAll(a actorValue, fields starlark.IterableMapping, who host.Audience) error {
	var all []actor.Change
	for _, pair := range fields.Items() {
		name, ok := starlark.AsString(pair[0])
		if !ok {
			return fmt.Errorf("a field's name is a string, and not %v", pair[0])
		}
		changes, err := a.changesOf(name, pair[1])
		for i := 0; err == nil && i < len(changes); i++ {
			err = s.host.Check(a.Class, &changes[i])
		}
		if err != nil {
			return err
		}
		all = append(all, changes...)
	}
	err := a.check()
	for i := 0; err == nil && i < len(all); i++ {
		err = s.host.Change(a.Actor, &all[i], who)
	}
	return err
}

func (s *Server) set(in call) (starlark.Value, error) {
	var (
		a        actorValue
		fields   starlark.IterableMapping
		to, skip *client
	)
	if err := in.unpack("actor", &a, "fields", &fields, "to??", &to, "skip??", &skip); err != nil {
		return nil, err
	}
	return starlark.None, s.setAll(a, fields, host.Audience{To: to.inHost(), Skip: skip.inHost()})
}

func (s *Server) call(in call) (starlark.Value, error) {
	a, change, to, err := unpackCall(in)
	if err != nil {
		return nil, err
	}
	return starlark.None, s.changeFor(a.Actor, change, host.Audience{To: to.inHost()})
}

// unpackCall reads the arguments of world.call, whose args are a list or a dict.
func unpackCall(in call) (a actorValue, change *actor.Change, to *client, err error) {
	var (
		name string
		args starlark.Value = starlark.Tuple{}
	)
	if err = in.unpack("actor", &a, "name", &name, "args??", &args, "to??", &to); err != nil {
		return a, nil, nil, err
	}
	switch args := args.(type) {
	case starlark.IterableMapping:
		change, err = a.callOf(name, nil, args.Items())
	case starlark.Tuple, *starlark.List:
		change, err = a.callOf(name, elementsOf(args.(starlark.Indexable)), nil)
	default:
		err = fmt.Errorf("args is a list or a dict, and not a %s", args.Type())
	}
	return a, change, to, err
}

func (s *Server) destroy(in call) (starlark.Value, error) {
	var a actorValue
	err := in.unpack("actor", &a)
	if err != nil {
		return nil, err
	}
	err = a.check()
	s.host.Destroy(a.Actor)
	return starlark.None, err
}

func (s *Server) give(in call) (starlark.Value, error) {
	var (
		a  actorValue
		to *client
	)
	if err := in.unpack("actor", &a, "client??", &to); err != nil {
		return nil, err
	}
	return starlark.None, s.host.Give(a.Actor, to.inHost())
}

func (s *Server) ownerValue(a actorValue) starlark.Value {
	owner := s.owner(a.Actor)
	if owner == nil {
		return starlark.None
	}
	return owner
}

// pose returns a location or a rotation, which is absent if v is nil.
func (e *engine) pose(f *actor.Field, v starlark.Value) (actor.Value, error) {
	if v == nil {
		return actor.Value{}, nil
	}
	return e.fromScript(f, v)
}
