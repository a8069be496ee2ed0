package script

import (
	"errors"
	"fmt"

	"go.starlark.net/starlark"

	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/handshake/host"
)

// client is one connection: any of a server's, or a bot's own.
type client struct {
	id      int
	hosted  *host.Client // nil in a bot
	state   *starlark.Dict
	login   *control.Message
	session func() *handshake.Session
	kick    func(reason string)
}

func (c *client) String() string        { return fmt.Sprintf("<client %d>", c.id) }
func (c *client) Type() string          { return "client" }
func (c *client) Freeze()               {}
func (c *client) Truth() starlark.Bool  { return starlark.Bool(!c.session().Closing()) }
func (c *client) Hash() (uint32, error) { return uint32(c.id), nil }
func (c *client) AttrNames() []string {
	return []string{"id", "kick", "options", "send", "state", "vars", "view"}
}

// inHost returns the host's client, or nil for no client.
func (c *client) inHost() *host.Client {
	if c == nil {
		return nil
	}
	return c.hosted
}

func (c *client) Attr(name string) (starlark.Value, error) {
	switch name {
	case "id":
		return starlark.MakeInt(c.id), nil
	case "state":
		return c.state, nil
	case "options":
		return fieldsValue(c.login.Options()), nil
	case "vars":
		return varsValue(c.session().Vars()), nil
	case "view":
		return method(c.view).builtin("client.view"), nil
	case "send":
		return method(c.send).builtin("client.send"), nil
	case "kick":
		return method(c.leave).builtin("client.kick"), nil
	}
	return nil, noAttribute("a client", name, c.AttrNames())
}

func (c *client) send(in call) (starlark.Value, error) {
	var line string
	err := in.unpack("line", &line)
	if err == nil && !c.session().Closing() {
		_, err = c.session().Say(line)
	}
	return starlark.None, err
}

func (c *client) view(in call) (starlark.Value, error) {
	var (
		focus  actorValue
		radius starlark.Value = starlark.None
	)
	if err := in.unpack("actor??", &focus, "radius?", &radius); err != nil {
		return nil, err
	}
	x, isNumber := starlark.AsFloat(radius)
	switch {
	case c.hosted == nil:
		return nil, errors.New("only a server decides what a client sees")
	case focus.Actor != nil && !isNumber:
		return nil, fmt.Errorf("radius needs a number, and not %v", radius)
	}
	return starlark.None, c.hosted.View(focus.Actor, x)
}

func (c *client) leave(in call) (starlark.Value, error) {
	reason := "the script ended the connection"
	err := in.unpack("reason?", &reason)
	if err == nil {
		c.kick(reason)
	}
	return starlark.None, err
}

// fieldsValue returns a frozen dictionary, in which a key's first value counts.
func fieldsValue(fields []control.Field) *starlark.Dict {
	d := new(starlark.Dict)
	for _, f := range fields {
		_, known, _ := d.Get(starlark.String(f.Name)) // a string is always a key
		switch {
		case known:
		case f.Number:
			put(d, f.Name, numberValue(f.Value))
		default:
			put(d, f.Name, starlark.String(f.Value))
		}
	}
	d.Freeze()
	return d
}

func messageValue(m *control.Message) attributes {
	r := attributes{"a message", new(starlark.Dict)}
	put(r.Dict, "name", starlark.String(m.Name))
	put(r.Dict, "text", starlark.String(m.String()))
	put(r.Dict, "fields", fieldsValue(m.Fields))
	r.Freeze()
	return r
}
