package detect

import (
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/furytool/furytool/bitstream"
	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/cmd/furytool/internal/schema"
	"github.com/furytool/furytool/replay/capture"
	"github.com/furytool/furytool/replay/gamefile/library"
	"github.com/furytool/furytool/replay/profile"
	"github.com/furytool/furytool/replay/words"
)

// Settled is what a capture says about the rules that a game's files leave open.
type Settled struct {
	Bunches  int       `json:"bunches"` // actor bunches sampled
	Whole    int       `json:"whole"`   // of those, how many read to their last bit
	Rules    []Rule    `json:"rules"`
	Channels []Channel `json:"channels"`

	dirs  []string
	rules library.Rules
}

// Rule is a key of the profile, with the value that reads best.
type Rule struct {
	Key   string   `json:"key"`
	Value string   `json:"value"` // in TOML
	Ties  []string `json:"ties"`  // other values that read as well
}

// option is one value of a key.
type option struct {
	value string
	apply func(*library.Rules)
}

// question is a key and its possible values.
type question struct {
	key     string
	options []option
	always  bool // it is reported even where the default stands
}

// Settle tries the rules that the packages leave open on the flow that was found. dirs is where they are.
func (r *Result) Settle(source *Memory, packages *library.Library, dirs []string) error {
	const maxSampled = 5000
	rules := packages.Rules()
	rules.Amend = nil
	if r.Strings == "" {
		r.assumeStrings(rules.Engine)
	}
	t := &trial{folder: packages.Folder, port: int(r.ends[1].Port())}
	if r.base() != "" {
		base, err := profile.Open(r.base(), profile.Options{})
		if err != nil {
			return err
		}
		t.game = base.Game
	} else {
		r.describe(t)
	}
	for _, d := range source.datagrams {
		if len(t.datagrams) < maxSampled && (d.Src == r.ends[0] && d.Dst == r.ends[1] || d.Src == r.ends[1] && d.Dst == r.ends[0]) {
			t.datagrams = append(t.datagrams, d)
		}
	}
	r.Packages = t.settle(rules)
	for _, dir := range dirs {
		absolute, err := filepath.Abs(dir)
		if err != nil {
			return err
		}
		r.Packages.dirs = append(r.Packages.dirs, absolute)
	}
	return nil
}

// assumeStrings takes the string form of the files' engine, where the capture shows none.
func (r *Result) assumeStrings(engine int) {
	form := bitstream.Int32
	if engine < 3 {
		form = bitstream.Compact
	}
	r.Strings = form.String()
	r.Builtins = slices.DeleteFunc(r.Builtins, func(name string) bool {
		p, err := profile.Open(name, profile.Options{})
		return err != nil || p.Server.Layout.Strings != form
	})
}

// describe gives a trial the layouts that were found.
func (r *Result) describe(t *trial) {
	t.game.Codec.Binary = r.Control == "binary"
	for _, l := range r.chosen() {
		layout := l.layout()
		layout.Strings = bitstream.Int32
		if r.Strings == bitstream.Compact.String() {
			layout.Strings = bitstream.Compact
		}
		if l.From != capture.Server.String() {
			t.game.Client.Layout = layout
		}
		if l.From != capture.Client.String() {
			t.game.Server.Layout = layout
		}
	}
}

// busyChannels is how many channels without an open count while rules are compared.
const busyChannels = 24

func with(rules library.Rules, changes ...option) library.Rules {
	rules.Kinds, rules.Structs = maps.Clone(rules.Kinds), maps.Clone(rules.Structs)
	rules.Generations = maps.Clone(rules.Generations)
	for _, change := range changes {
		change.apply(&rules)
	}
	return rules
}

func (t *trial) settle(rules library.Rules) *Settled {
	// Nothing reads until these are all right at once, so every combination is tried. The others add up one by one.
	basic := basicQuestions(rules)
	best := t.run(rules, busyChannels)
	chosen := map[string]string{}
	for _, changes := range combinations(basic) {
		tried := t.run(with(rules, changes...), busyChannels)
		if tried.compare(best) > 0 {
			best = tried
		}
	}
	const rounds = 3
	var questions []question
	for round, improved := 0, true; improved && round < rounds; round++ {
		improved = false
		questions = addQuestions(questions, slices.Concat(basic, formQuestions(best), orderQuestions(best)))
		for _, q := range questions {
			for _, o := range q.options {
				tried := t.run(with(best.library.Rules(), o), busyChannels)
				if tried.compare(best) > 0 {
					best, chosen[q.key] = tried, o.value
					improved = true
				}
			}
		}
	}
	settled := &Settled{rules: best.library.Rules(), Rules: []Rule{}}
	for _, q := range addQuestions(basicQuestions(settled.rules), questions) {
		if q.always {
			chosen[q.key] = q.options[0].value
		}
		if chosen[q.key] != "" {
			settled.Rules = append(settled.Rules, Rule{q.key, chosen[q.key], t.ties(best, q, chosen[q.key])})
		}
	}
	final := t.run(settled.rules, math.MaxInt)
	settled.Bunches, settled.Whole = final.bunches, final.whole
	settled.Channels = append([]Channel{}, final.channels...)
	return settled
}

func addQuestions(all, more []question) []question {
	for _, q := range more {
		if !slices.ContainsFunc(all, func(known question) bool { return known.key == q.key }) {
			all = append(all, q)
		}
	}
	return all
}

func (t *trial) ties(best *score, q question, chosen string) []string {
	const maxNamed = 6
	ties := []string{}
	for _, o := range q.options {
		if o.value != chosen && len(ties) < maxNamed && t.run(with(best.library.Rules(), o), busyChannels).compare(best) == 0 {
			ties = append(ties, o.value)
		}
	}
	return ties
}

func combinations(questions []question) [][]option {
	all := [][]option{nil}
	for _, q := range questions {
		var longer [][]option
		for _, start := range all {
			for _, o := range q.options {
				longer = append(longer, append(slices.Clone(start), o))
			}
		}
		all = longer
	}
	return all
}

// ask returns a question that is always reported, with its current value first.
func ask[T comparable](key string, current T, values []T, set func(*library.Rules, T)) question {
	q := question{key: key, always: true}
	for _, v := range slices.Insert(slices.DeleteFunc(values, func(v T) bool { return v == current }), 0, current) {
		q.options = append(q.options, option{fmt.Sprintf("%#v", v), func(r *library.Rules) { set(r, v) }})
	}
	return q
}

func basicQuestions(r library.Rules) []question {
	handles := ask("packages.handles", r.Handles, []library.HandleOrder{library.ByIndex, library.Reversed, library.Chained},
		func(r *library.Rules, v library.HandleOrder) { r.Handles = v })
	if r.Engine < 3 {
		return []question{ask("layout.engine", r.Engine, []int{1, 2}, func(r *library.Rules, v int) { r.Engine = v }), handles}
	}
	return []question{
		handles,
		ask("packages.index", r.Index, []library.IndexRule{library.Position, library.Stored}, func(r *library.Rules, v library.IndexRule) { r.Index = v }),
		ask("packages.player_index", r.PlayerIndex, []bool{false, true}, func(r *library.Rules, v bool) { r.PlayerIndex = v }),
	}
}

// formQuestions asks for the wire forms that are unknown or only inferred.
func formQuestions(s *score) (questions []question) {
	rules := s.library.Rules()
	scalars := []actor.Type{actor.Int, actor.Float, actor.Double, actor.Byte, actor.Bool, actor.Short, actor.String, actor.Object, actor.Name}
	kinds := map[string][]actor.Type{"nameproperty": {actor.Name, actor.String}, "arrayproperty": {actor.Array}, "interfaceproperty": {actor.Object}}
	for _, kind := range s.library.UnknownKinds() {
		kinds[kind] = scalars
	}
	for _, kind := range strings.Fields("avatarid teamid groupid guildid double") {
		_, inferred := rules.Kinds[kind+"property"]
		if inferred && s.whole < s.bunches {
			kinds[kind+"property"] = scalars
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		q := question{key: "packages.kinds." + schema.Quote(kind)}
		for _, form := range kinds[kind] {
			q.options = append(q.options, option{schema.Quote(string(form)), func(r *library.Rules) { r.Kinds[strings.ToLower(kind)] = actor.Field{Type: form} }})
		}
		questions = append(questions, q)
	}
	record := func(form actor.Type, names string) (f actor.Field) {
		for _, name := range names {
			f.Members = append(f.Members, actor.Field{Name: string(name), Type: form})
		}
		f.Type = actor.Struct
		return f
	}
	structs := map[string][]actor.Field{
		"rotator": {{Type: actor.Rotator}}, "plane": {record(actor.Short, "XYZW")}, "quat": {record(actor.Float, "XYZ")},
		"uniquenetid": {{Type: actor.Bits, Width: 64}}, "vector": {{Type: actor.Vector}},
	}
	for _, name := range slices.Sorted(maps.Keys(structs)) {
		q := question{key: "packages.structs." + name}
		for _, form := range append(structs[name], actor.Field{Type: actor.Struct}) {
			q.options = append(q.options, option{schema.Form(&form), func(r *library.Rules) { r.Structs[name] = form }})
		}
		questions = append(questions, q)
	}
	if s.whole == s.bunches {
		return nil
	}
	return questions
}

// orderQuestions asks for what a capture without USES lacks: the map, the order of the packages, and their generations.
func orderQuestions(s *score) []question {
	const maxMaps, maxOrders, maxGenerations = 200, 120, 8
	if s.announced {
		return nil
	}
	scripts, levels := s.library.Scripts(), s.library.Maps()
	order := question{key: "packages.order"}
	offer := func(names []string) {
		order.options = append(order.options, option{schema.List(names, schema.Quote), func(r *library.Rules) { r.Order = names }})
	}
	offer(scripts)
	for _, level := range levels[:min(len(levels), maxMaps)] {
		offer(append(slices.Clone(scripts), level))
		offer(slices.Concat([]string{level}, scripts))
	}
	// Each package is also tried at each other place, with the one map or with none.
	if len(levels) == 1 {
		scripts = append(scripts, levels[0])
	}
	for from := range scripts {
		for to := 0; to < len(scripts) && len(order.options) < maxOrders+2*len(levels); to++ {
			if to != from && to != from-1 {
				offer(slices.Insert(slices.Delete(slices.Clone(scripts), from, from+1), to, scripts[from]))
			}
		}
	}
	questions := []question{order}
	for _, file := range s.library.Files() {
		q := question{key: "packages.generations." + schema.Quote(file.Name)}
		for n := len(file.Generations) - 1; n > 0 && len(q.options) < maxGenerations && slices.Contains(scripts, file.Name); n-- {
			q.options = append(q.options, option{strconv.Itoa(n), func(r *library.Rules) { r.Generations[strings.ToLower(file.Name)] = n }})
		}
		questions = append(questions, q)
	}
	return questions
}

func (r *Rule) line(key string) string {
	if len(r.Ties) == 0 {
		return key + " = " + r.Value + "\n"
	}
	return key + " = " + r.Value + "   # tie: the capture reads as well with " + strings.Join(r.Ties, " or ") + "\n"
}

func (c *Channel) text() string {
	const maxNamed = 8
	fits := strings.Join(c.Fits[:min(len(c.Fits), maxNamed)], ", ")
	if len(c.Fits) > maxNamed {
		fits += fmt.Sprintf(" and %d more", len(c.Fits)-maxNamed)
	}
	counts := fmt.Sprintf("%d of %s", c.Whole, words.Count(c.Bunches, "bunch"))
	switch {
	case len(c.Fits) > 1 && c.Class != "":
		return fmt.Sprintf("channel %d: %s or a subclass reads %s; tie: %s", c.Channel, c.Class, counts, fits)
	case c.Class != "":
		return fmt.Sprintf("channel %d: %s reads %s", c.Channel, c.Class, counts)
	case 2*c.Whole > c.Bunches:
		return fmt.Sprintf("channel %d: tie: each of %s reads %s", c.Channel, fits, counts)
	}
	return fmt.Sprintf("channel %d: no class reads more than %s", c.Channel, counts)
}

func (s *Settled) text() string {
	text := fmt.Sprintf("with the packages, %d of %s read to their last bit\n", s.Whole, words.Count(s.Bunches, "actor bunch"))
	for _, rule := range s.Rules {
		text += rule.line(rule.Key)
	}
	for _, c := range s.Channels {
		text += render.Escape(c.text()) + "\n"
	}
	return text
}

// tables returns the profile's [packages] and its classes.
func (s *Settled) tables() string {
	text := fmt.Sprintf("\n[packages]   # %d of %s read to their last bit\n", s.Whole, words.Count(s.Bunches, "actor bunch"))
	if len(s.dirs) == 1 {
		text += "dir = " + schema.Quote(s.dirs[0]) + "\n"
	}
	for _, rule := range s.Rules {
		key, ours := strings.CutPrefix(rule.Key, "packages.")
		if ours {
			text += rule.line(key)
		}
	}
	channels := map[string][]int{}
	for _, c := range s.Channels {
		text += "# " + render.Escape(c.text()) + "\n"
		if c.Class != "" {
			channels[c.Class] = append(channels[c.Class], c.Channel)
		}
	}
	for _, class := range slices.Sorted(maps.Keys(channels)) {
		text += "\n[[class]]\nname = " + schema.Quote(class) + "\nchannels = " + schema.Numbers(channels[class]) + "\n"
	}
	return text
}
