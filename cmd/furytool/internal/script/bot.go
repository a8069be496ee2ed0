package script

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.starlark.net/starlark"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/link"
	"github.com/furytool/furytool/bunch/world"
	"github.com/furytool/furytool/handshake"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/handshake/host"
	"github.com/furytool/furytool/replay/profile"
)

// Bot plays one client by a script. It is a live.Bot. Its first failure ends it.
type Bot struct {
	engine  *engine
	program *Program
	self    *client
	session *handshake.Session
	world   world.World
	closing *world.Actor // whose close has come, and whose hooks are running
	calls   []heardCall  // of the bunch being applied
	timers  []botTimer   // in order of time

	began, now time.Time
	joined     bool
	err        error
}

type heardCall struct {
	on   *world.Actor
	call actor.Change
}

type botTimer struct {
	at  time.Time
	run func()
}

// NewBot returns client number id, counting from 1. show takes what the script prints.
func NewBot(program *Program, p *profile.Profile, id int, show func(text string)) *Bot {
	b := &Bot{program: program}
	b.self = &client{
		id: id, state: new(starlark.Dict), login: new(control.Message),
		session: func() *handshake.Session { return b.session },
		kick:    func(reason string) { b.session.Close(reason) },
	}
	b.engine = newEngine(b, p, id-1, map[string]method{"call": b.call})
	b.engine.hooks = map[string]int{"start": 0, "join": 1, "leave": 1, "message": 2, "spawn": 2, "call": 4}
	b.engine.print = show
	b.engine.failed = func(err error) { b.err = cmp.Or(b.err, err) }
	b.world.OnChange = func(a *world.Actor, c *actor.Change) {
		if isCall(c.Field) {
			b.calls = append(b.calls, heardCall{a, actor.Change{Field: c.Field, Value: c.Value.Clone()}})
		}
	}
	return b
}

// TryBot reports why a bot could not load a script.
func TryBot(program *Program, p *profile.Profile) error {
	s, err := handshake.NewClient(&p.Game, time.Time{}, handshake.Options{Manual: true})
	if err != nil {
		return err
	}
	b := NewBot(program, p, 1, func(string) {})
	b.session = s
	return b.engine.load(program)
}

// Err returns the script's failure, if it has had one.
func (b *Bot) Err() error { return b.err }

// Tick runs the timers that are due. The first call loads the script.
func (b *Bot) Tick(now time.Time, s *handshake.Session) (time.Time, error) {
	b.now = now
	switch b.session {
	case s:
	case nil:
		b.session, b.began = s, now
		b.err = b.engine.load(b.program)
		b.engine.hook("on_start")
	default:
		b.arrive(s)
	}
	b.noteJoin()
	for b.err == nil && len(b.timers) > 0 && !b.timers[0].at.After(now) {
		due := b.timers[0]
		b.timers = b.timers[1:]
		due.run()
	}
	if len(b.timers) == 0 {
		return time.Time{}, b.err
	}
	return b.timers[0].at, b.err
}

// arrive starts on the connection to another level.
func (b *Bot) arrive(s *handshake.Session) {
	for _, a := range slices.Clone(b.world.Actors()) {
		b.world.Destroy(a)
	}
	b.world = world.World{OnChange: b.world.OnChange}
	b.session, b.joined, *b.self.login = s, false, control.Message{}
	b.engine.levels++
	b.engine.hook("on_start")
}

func (b *Bot) noteJoin() {
	if !b.joined && b.session.Stage() == control.StageJoin {
		b.joined = true
		b.engine.hook("on_join", b.self)
	}
}

// Handle runs the hooks for an event.
func (b *Bot) Handle(now time.Time, e *handshake.Event) {
	if b.session == nil || b.err != nil {
		return
	}
	b.now = now
	switch {
	case e.Kind == handshake.Heard:
		if level, ok := e.Message.Field("LEVEL"); ok && e.Message.Stage() == control.StageWelcome {
			b.engine.level = level
		}
		b.engine.hook("on_message", b.self, messageValue(&e.Message))
	case e.Kind == handshake.Queued && b.self.login.Name == "":
		b.noteLogin(&e.Bunch)
	case e.Kind == handshake.Delivered && e.Bunch.Channel != 0:
		b.noteJoin()
		b.apply(e)
	case e.Kind == handshake.Ended && b.joined:
		b.engine.hook("on_leave", b.self)
	}
}

func (b *Bot) noteLogin(sent *bunch.Bunch) {
	if sent.Channel != 0 {
		return
	}
	for _, m := range b.session.Wire().Read(sent, link.Place{}, b.session.Layout(), nil).Messages {
		if m.Is("LOGIN") {
			*b.self.login = m
		}
	}
}

// apply runs hooks once the whole bunch is in the world, and before its close ends the actor.
func (b *Bot) apply(e *handshake.Event) {
	content := e.Bunch
	content.Close = false
	a := b.world.Apply(&content, e.Life, e.Place, e.Body, 0)
	if e.Bunch.Close {
		b.closing = a
	}
	if a != nil && e.Bunch.Open {
		b.engine.hook("on_spawn", b.self, actorValue{b.engine, a})
	}
	calls := b.calls
	b.calls = nil
	for i := range calls {
		b.engine.called(b.self, calls[i].on, &calls[i].call, true)
	}
	if b.closing != nil {
		b.world.Destroy(a)
		b.closing = nil
	}
}

func (b *Bot) actors() *world.World       { return &b.world }
func (b *Bot) codec() *actor.Codec        { return b.session.Wire().Actors() }
func (b *Bot) uptime() time.Duration      { return b.now.Sub(b.began) }
func (b *Bot) owner(*world.Actor) *client { return nil }
func (b *Bot) clients() []*client         { return []*client{b.self} }

func (b *Bot) reference(a *world.Actor) actor.Value {
	if a == nil {
		return actor.ReferenceTo(0, 0)
	}
	return actor.ReferenceTo(a.Channel, a.Number)
}

func (b *Bot) change(a *world.Actor, c *actor.Change) error {
	if !isCall(c.Field) {
		return fmt.Errorf("%s is a property, and a client sets none; call the server instead", c.Field.Name)
	}
	var payload bitstream.Writer
	appender := actor.Appender{Codec: b.codec(), Writer: &payload, Layout: b.session.Layout(), Class: a.Class}
	err := appender.Append(c)
	if err != nil || b.session.Closing() || a == b.closing {
		return err
	}
	_, err = b.session.Queue(bunch.Bunch{Channel: a.Channel, Type: bunch.Actor, Reliable: c.Field.Reliable, Bits: payload.Len(), Data: payload.Bytes()})
	return err
}

func (b *Bot) call(in call) (starlark.Value, error) {
	a, change, _, err := unpackCall(in)
	if err != nil {
		return nil, err
	}
	return starlark.None, b.change(a.Actor, change)
}

func (b *Bot) after(d time.Duration, _ *client, f func()) error {
	if len(b.timers) >= host.MaxTimers {
		return errors.New("there are too many timers")
	}
	t := botTimer{b.now.Add(d), f}
	i := len(b.timers)
	for i > 0 && b.timers[i-1].at.After(t.at) {
		i--
	}
	b.timers = slices.Insert(b.timers, i, t)
	return nil
}
