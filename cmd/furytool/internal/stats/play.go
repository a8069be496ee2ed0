package stats

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/cmd/furytool/internal/match"
	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/profile"
	"github.com/furytool/furytool/replay/record"
)

// Player is one who joined.
type Player struct {
	Conn int    `json:"conn,omitempty"` // 0 for one whose own connection is not in the capture
	Name string `json:"name"`
}

// Saying is a line of chat.
type Saying struct {
	Frame int    `json:"frame"`
	Conn  int    `json:"conn"`
	Who   string `json:"who,omitempty"`
	Call  string `json:"call"`
	Text  string `json:"text"`
}

// Answer says that one call leads to another.
type Answer struct {
	Call   string `json:"call"`
	Answer string `json:"answer"`
	To     string `json:"to"` // caller or others
	// Arguments are those of the call that the answer holds.
	Arguments []string `json:"arguments"`
	Count     int      `json:"count"`
}

// The limits of the summary of play. They are our choice.
const (
	studied      = 20_000 // packets, in which answers are looked for
	studiedConns = 8      // and the connections among them
	maxSayings   = 1000   // for each call
	maxPlayers   = 10_000
)

// play sums up who played and what they said.
type play struct {
	stock     *profile.Stock
	match     *match.Match
	sequencer *replay.Sequencer // nil once enough has been studied
	packets   int
	conns     []int

	players []Player
	others  map[string]bool // the names on actors
	texts   map[*actor.Field][]said
}

// said is a text in a call, which may turn out to be chat.
type said struct {
	Saying
	fromClient bool
}

// names is what one connection shows of who is who.
type names struct {
	own       string
	byChannel map[int]string
}

func newPlay(p *profile.Profile) *play {
	m := match.New(&p.Stock)
	m.OnlyCalls = true
	summary := &play{stock: &p.Stock, match: m, others: map[string]bool{}, texts: map[*actor.Field][]said{}}
	if !p.Catalog.Empty() {
		summary.sequencer = replay.NewSequencer(&p.Game, m.Add)
	}
	return summary
}

func (p *play) study(r *record.Record) {
	if p.sequencer == nil {
		return
	}
	if len(p.conns) < studiedConns && !slices.Contains(p.conns, r.Conn) {
		p.conns = append(p.conns, r.Conn)
	}
	if slices.Contains(p.conns, r.Conn) {
		p.sequencer.Add(r)
	}
	if p.packets++; p.packets == studied {
		p.stop()
	}
}

func (p *play) stop() {
	if p.sequencer != nil {
		p.sequencer.Finish()
		p.match.Finish()
		p.sequencer = nil
	}
}

func (p *play) hear(r *record.Record, m *control.Message, who *names) {
	switch m.Stage() {
	case control.StageLogin:
		who.own, _ = m.Option("Name")
	case control.StageJoin:
		if len(p.players) < maxPlayers {
			p.players = append(p.players, Player{r.Conn, who.own})
		}
	default:
	}
}

// addText takes a change that is a string, or a call with one.
func (p *play) addText(r *record.Record, it *record.Item, c *actor.Change, who *names) {
	if c.Field.Type == actor.String {
		if p.stock.PlayerName.Has(c.Field.Name) && len(p.others) < maxPlayers {
			if who.byChannel == nil {
				who.byChannel = map[int]string{}
			}
			who.byChannel[it.Channel], p.others[string(c.Value.Text())] = string(c.Value.Text()), true
		}
		return
	}
	text := slices.IndexFunc(c.Field.Members, func(m actor.Field) bool { return m.Type == actor.String })
	if text < 0 || len(c.Value.Part(text).Text()) == 0 || len(p.texts[c.Field]) >= maxSayings {
		return
	}
	s := said{Saying{Frame: render.Number(r), Conn: r.Conn, Call: c.Field.Name, Text: string(c.Value.Part(text).Text())}, r.From == capture.Client}
	if s.fromClient {
		s.Who = who.own
	}
	c.Value.References(func(ref *actor.Value) {
		if channel, _ := ref.Actor(); ref.Kind() == actor.IsActor {
			s.Who = cmp.Or(s.Who, who.byChannel[channel])
		}
	})
	p.texts[c.Field] = append(p.texts[c.Field], s)
}

func (p *play) fill(r *Report) {
	p.stop()
	say, hear := slices.Clone(p.stock.Say), slices.Clone(p.stock.Hear)
	for _, k := range p.match.Causes() {
		for _, e := range k.Effects {
			if k.Trigger != match.Calls || !e.Sample.IsCall() {
				continue
			}
			answer := answerOf(k, e)
			r.Answers = append(r.Answers, answer)
			// Chat is a text that the server passes on to others.
			if i := slices.IndexFunc(k.Field.Members, func(m actor.Field) bool { return m.Type == actor.String }); e.ToOthers && i >= 0 && slices.Contains(answer.Arguments, k.Field.Members[i].Name) {
				say, hear = append(say, k.Field.Name), append(hear, e.Field.Name)
			}
		}
	}
	r.Players = p.listPlayers()
	r.Chat = p.chat(say, hear)
}

func answerOf(k *match.Cause, e *match.Effect) Answer {
	answer := Answer{Call: k.Field.Name, Answer: e.Field.Name, To: "caller", Arguments: []string{}, Count: len(e.Events)}
	if e.ToOthers {
		answer.To = "others"
	}
	for _, s := range e.Sources {
		if s != nil && !slices.Contains(answer.Arguments, s.Name) {
			answer.Arguments = append(answer.Arguments, s.Name)
		}
	}
	return answer
}

func (p *play) listPlayers() []Player {
	for _, c := range p.match.Conns {
		if i := slices.IndexFunc(p.players, func(player Player) bool { return player.Conn == c.Number }); i >= 0 {
			p.players[i].Name = cmp.Or(p.players[i].Name, p.match.Name(c))
		}
	}
	for _, player := range p.players {
		delete(p.others, player.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(p.others)) {
		p.players = append(p.players, Player{Name: name})
	}
	return p.players
}

// chat returns what clients said, and what the server said that is no echo of that.
func (p *play) chat(say, hear profile.Names) (chat []Saying) {
	const echoes = 16 // how many sayings back an echo is looked for
	var all []said
	for f, texts := range p.texts {
		all = append(all, slices.DeleteFunc(texts, func(s said) bool { return s.fromClient && !say.Has(f.Name) || !s.fromClient && !hear.Has(f.Name) })...)
	}
	slices.SortStableFunc(all, func(a, b said) int { return cmp.Or(a.Frame-b.Frame, strings.Compare(a.Call, b.Call)) })
	for _, s := range all {
		repeats := func(earlier Saying) bool {
			return strings.Contains(s.Text, earlier.Text) && (earlier.Conn != s.Conn || earlier.Call != s.Call)
		}
		if s.fromClient || !slices.ContainsFunc(chat[max(0, len(chat)-echoes):], repeats) {
			chat = append(chat, s.Saying)
		}
	}
	return chat
}
