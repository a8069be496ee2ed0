package script

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.starlark.net/starlark"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/world"
	"github.com/furytool/furytool/handshake/host"
	"github.com/furytool/furytool/handshake/rules"
	"github.com/furytool/furytool/replay/profile"
)

// Server is a [host.Handler] that runs a script. Use it only on the host's loop.
type Server struct {
	engine   *engine
	first    *Program
	host     *host.Host
	byHost   map[*host.Client]*client
	conn     int // that the running hook is about, or 0
	log      func(conn int, text string)
	failures map[string]*tally // by place
	console  starlark.StringDict
	next     *profile.Profile // of the level to which it is about to travel
	arriving *profile.Profile // of the last to which it did

	sent, unheard map[string]bool // the calls that the script has made, and those that came and had no hook
}

// NewServer returns a handler that runs first when the host starts. That may be
// nil, for a console alone. log takes what is printed, and errors.
func NewServer(first *Program, p *profile.Profile, log func(conn int, text string)) *Server {
	s := &Server{first: first, byHost: map[*host.Client]*client{}, log: log, failures: map[string]*tally{}, console: starlark.StringDict{}}
	s.sent, s.unheard = map[string]bool{}, map[string]bool{}
	s.engine = newEngine(s, p, 0, map[string]method{
		"spawn": s.spawn, "set": s.set, "call": s.call, "destroy": s.destroy, "give": s.give, "owner": about(s.ownerValue), "travel": s.travel,
	})
	s.engine.hooks = map[string]int{"start": 0, "join": 1, "leave": 1, "message": 2, "call": 4}
	s.engine.print = func(text string) { log(s.conn, text) }
	s.engine.failed = s.report
	return s
}

// Try reports why a server could not load a script, by loading it in one that has no clients.
func Try(program *Program, p *profile.Profile) error {
	s := NewServer(nil, p, func(int, string) {})
	host.New(host.Config{Game: &p.Game, Write: func(netip.AddrPort, []byte) {}, Handler: s}).Advance(time.Unix(1, 0))
	return s.Reload(program)
}

// Reload switches to another script. The clients, the world and the state stay, and after an error the old script does too.
func (s *Server) Reload(program *Program) error {
	s.conn = 0
	clear(s.failures)
	clear(s.unheard)
	return s.engine.load(program)
}

// Handle runs the hook for an event.
func (s *Server) Handle(h *host.Host, e *host.Event) {
	if e.Kind == host.Traffic || e.Kind == host.Remark {
		return
	}
	c := s.byHost[e.Client]
	s.conn = 0
	if c != nil {
		s.conn = c.id
	}
	switch e.Kind {
	case host.Started:
		s.start(h)
	case host.Connected:
		s.byHost[e.Client] = &client{
			id: e.Client.ID, hosted: e.Client, state: new(starlark.Dict), login: &e.Client.Login, session: e.Client.Session, kick: e.Client.Kick,
		}
	case host.Heard:
		s.engine.hook("on_message", c, messageValue(e.Message))
	case host.Joined:
		s.engine.hook("on_join", c)
	case host.Called:
		if e.Actor != nil {
			s.called(c, e.Actor, e.Call)
		}
	case host.Left:
		s.engine.hook("on_leave", c)
	case host.Disconnected:
		delete(s.byHost, e.Client)
	case host.Traffic, host.Remark:
	}
}

func (s *Server) start(h *host.Host) {
	if s.host != nil {
		s.startLevel()
		return
	}
	if s.host = h; s.first == nil {
		return
	}
	if err := s.engine.load(s.first); err != nil {
		s.report(err)
	}
	s.engine.hook("on_start")
}

// called runs a call's hook, or says once that there is none.
func (s *Server) called(c *client, a *world.Actor, call *actor.Change) {
	name := call.Field.Name
	// Where the files do not say which way a call runs, one that the script sends is taken to run on clients.
	echoed := call.Field.Runs == "" && s.sent[name]
	if s.engine.called(c, a, call, !echoed) || s.unheard[name] || s.engine.globals == nil {
		return
	}
	s.unheard[name] = true
	switch {
	case echoed:
		s.log(s.conn, fmt.Sprintf("dropped %s: the script sends that call to clients, and has no on_%[1]s", name))
	case !slices.ContainsFunc(s.engine.profile.Server.Rules, func(r rules.Rule) bool { return strings.EqualFold(r.On, name) }):
		s.log(s.conn, fmt.Sprintf("%s came, and the script has no on_%[1]s", name))
	}
}

// Interrupt stops the hook that is running, and leaves later ones little time. It may be called from any goroutine.
func (s *Server) Interrupt() { s.engine.interrupt() }

// IdleHooks returns the script's hooks that have never run.
func (s *Server) IdleHooks() []string { return s.engine.idleHooks() }

// tally counts the failures at one place.
type tally struct {
	count  int
	causes []string // that have been logged
}

// report logs a failure. Past a place's first few causes, only its 10th, 100th, ... is.
func (s *Server) report(err error) {
	const maxCauses = 3
	place := ""
	if f, ok := errors.AsType[*failure](err); ok {
		place = f.place
	}
	if s.failures[place] == nil {
		s.failures[place] = new(tally)
	}
	t, text := s.failures[place], err.Error()
	t.count++
	switch {
	case len(t.causes) < maxCauses && !slices.Contains(t.causes, text):
		t.causes = append(t.causes, text)
		s.log(s.conn, text)
	case isPowerOfTen(t.count):
		s.log(s.conn, fmt.Sprintf("%s (%d times so far)", text, t.count))
	}
}

// Eval runs a typed line among the script's globals, and returns its value, or "" for None or a statement.
func (s *Server) Eval(line string) (string, error) {
	const name = "console"
	s.conn = 0
	scope := maps.Clone(s.engine.predeclared)
	maps.Copy(scope, s.engine.globals)
	maps.Copy(scope, s.console)
	result := starlark.Value(starlark.None)
	err := s.engine.run(func(thread *starlark.Thread) error {
		expression, err := dialect.ParseExpr(name, line, 0)
		if err == nil {
			result, err = starlark.EvalExprOptions(dialect, thread, expression, scope)
			return err
		}
		statements, err := dialect.Parse(name, line, 0)
		if err != nil {
			return err
		}
		return starlark.ExecREPLChunk(statements, thread, scope)
	})
	for name, v := range scope {
		if !s.engine.predeclared.Has(name) && !s.engine.globals.Has(name) {
			s.console[name] = v
		}
	}
	if err != nil || result == starlark.None {
		return "", err
	}
	return result.String(), nil
}

func (s *Server) actors() *world.World                 { return s.host.World() }
func (s *Server) codec() *actor.Codec                  { return s.host.Codec() }
func (s *Server) uptime() time.Duration                { return s.host.Uptime() }
func (s *Server) reference(a *world.Actor) actor.Value { return host.Ref(a) }
func (s *Server) owner(a *world.Actor) *client         { return s.byHost[s.host.Owner(a)] }

func (s *Server) change(a *world.Actor, c *actor.Change) error {
	return s.changeFor(a, c, host.Audience{})
}

func (s *Server) changeFor(a *world.Actor, c *actor.Change, who host.Audience) error {
	if isCall(c.Field) {
		s.sent[c.Field.Name] = true
	}
	return s.host.Change(a, c, who)
}

func (s *Server) after(d time.Duration, c *client, f func()) error {
	_, err := s.host.After(d, c.inHost(), func() {
		s.conn = 0
		f()
	})
	return err
}

func (s *Server) clients() []*client {
	var joined []*client
	for _, c := range s.host.Clients() {
		if c.Joined() {
			joined = append(joined, s.byHost[c])
		}
	}
	return joined
}

func isPowerOfTen(n int) bool { return strings.TrimRight(strconv.Itoa(n), "0") == "1" }
