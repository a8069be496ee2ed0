package detect

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/cmd/furytool/internal/schema"
	"github.com/furytool/furytool/replay/gamefile/library"
)

// option gives a key one of its values.
type option func(*library.Rules)

// question is a key of the profile, and its possible values.
type question struct {
	key     string
	options []option
	value   func(library.Rules) string // in TOML
	usual   func(build library.Rules) option
	always  bool // it is reported even where the build's own value stands
}

func with(rules library.Rules, changes ...option) library.Rules {
	rules.Kinds, rules.Structs = maps.Clone(rules.Kinds), maps.Clone(rules.Structs)
	rules.Generations = maps.Clone(rules.Generations)
	for _, change := range changes {
		change(&rules)
	}
	return rules
}

func addQuestions(all, more []question) []question {
	for _, q := range more {
		if !slices.ContainsFunc(all, func(known question) bool { return known.key == q.key }) {
			all = append(all, q)
		}
	}
	return all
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

// ask returns the question of a key that get and set reach.
func ask[T any](key string, values []T, spell func(T) string, get func(library.Rules) T, set func(*library.Rules, T)) question {
	optionOf := func(v T) option { return func(r *library.Rules) { set(r, v) } }
	q := question{
		key:   key,
		value: func(r library.Rules) string { return spell(get(r)) },
		usual: func(build library.Rules) option { return optionOf(get(build)) },
	}
	for _, v := range values {
		q.options = append(q.options, optionOf(v))
	}
	return q
}

// askBasic returns a question that is always reported. The value that current has is its first option.
func askBasic[T comparable](key string, current library.Rules, field func(*library.Rules) *T, values ...T) question {
	now := *field(&current)
	values = slices.Insert(slices.DeleteFunc(values, func(v T) bool { return v == now }), 0, now)
	q := ask(key, values, func(v T) string { return fmt.Sprintf("%#v", v) },
		func(r library.Rules) T { return *field(&r) }, func(r *library.Rules, v T) { *field(r) = v })
	q.always = true
	return q
}

func basicQuestions(r library.Rules) []question {
	handles := askBasic("packages.handles", r, func(r *library.Rules) *library.HandleOrder { return &r.Handles }, library.ByIndex, library.Reversed, library.Chained)
	if r.Engine < 3 {
		return []question{askBasic("layout.engine", r, func(r *library.Rules) *int { return &r.Engine }, 1, 2), handles}
	}
	return []question{
		handles,
		askBasic("packages.index", r, func(r *library.Rules) *library.IndexRule { return &r.Index }, library.Position, library.Stored),
		askBasic("packages.player_index", r, func(r *library.Rules) *bool { return &r.PlayerIndex }, false, true),
	}
}

// askType returns the question of an entry of [packages] kinds or structs.
func askType(table, name string, entries func(*library.Rules) map[string]actor.Field, types []actor.Field) question {
	lower := strings.ToLower(name)
	return ask("packages."+table+"."+schema.Quote(name), types, func(f actor.Field) string { return schema.Type(&f) },
		func(r library.Rules) actor.Field { return entries(&r)[lower] },
		func(r *library.Rules, f actor.Field) {
			if entries(r)[lower] = f; f.Type == "" {
				delete(entries(r), lower)
			}
		})
}

// typeQuestions asks for the types that are unknown or only inferred, and for those that the profile states.
func (s *settler) typeQuestions(t *trial) (questions []question) {
	kinds, structs := map[string][]actor.Field{}, map[string][]actor.Field{}
	types := func(all ...actor.Type) (fields []actor.Field) {
		for _, t := range all {
			fields = append(fields, actor.FieldOf(t))
		}
		return fields
	}
	if !t.complete() {
		scalars := types(actor.Int, actor.Float, actor.Double, actor.Byte, actor.Bool, actor.Short, actor.String, actor.Object, actor.Name)
		kinds["arrayproperty"], kinds["interfaceproperty"] = types(actor.Array), types(actor.Object)
		for _, kind := range t.library.UnknownKinds() {
			if kinds[strings.ToLower(kind)] == nil {
				kinds[kind] = scalars
			}
		}
		for _, kind := range s.usual.Inferred {
			kinds[kind] = scalars
		}
		structs["uniquenetid"] = append(types(actor.Struct), actor.Field{Type: actor.Bits, Width: 64})
		structs["compressedposition"] = types(actor.Struct)
	}
	stated := s.start.Packages.Rules()
	for _, table := range []struct {
		name    string
		asked   map[string][]actor.Field
		entries func(*library.Rules) map[string]actor.Field
	}{
		{"kinds", kinds, func(r *library.Rules) map[string]actor.Field { return r.Kinds }},
		{"structs", structs, func(r *library.Rules) map[string]actor.Field { return r.Structs }},
	} {
		for name, f := range table.entries(&stated) {
			if usual := table.entries(&s.usual)[name]; schema.Type(&f) != schema.Type(&usual) {
				table.asked[name] = append(slices.Clone(table.asked[name]), f, usual)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(table.asked)) {
			questions = append(questions, askType(table.name, name, table.entries, table.asked[name]))
		}
	}
	return questions
}

// orderQuestions asks for what a capture without USES lacks: the map, the order of the packages, and their generations.
func orderQuestions(t *trial) []question {
	const maxMaps, maxOrders, maxGenerations = 200, 120, 32
	if t.announced() {
		return nil
	}
	scripts, levels := t.library.Scripts(), t.library.Maps()
	levels = levels[:min(len(levels), maxMaps)]
	orders := [][]string{scripts}
	for _, level := range levels {
		orders = append(orders, t.library.FromLevel(level), append(slices.Clone(scripts), level), slices.Concat([]string{level}, scripts))
	}
	// Each package is also tried at each other place, with the one map or with none.
	if len(levels) == 1 {
		scripts = append(slices.Clone(scripts), levels[0])
	}
	for from := range scripts {
		for to := 0; to < len(scripts) && len(orders) < maxOrders+3*len(levels); to++ {
			if to != from && to != from-1 {
				orders = append(orders, slices.Insert(slices.Delete(slices.Clone(scripts), from, from+1), to, scripts[from]))
			}
		}
	}
	questions := []question{ask("packages.order", orders, func(names []string) string { return schema.List(names, schema.Quote) },
		func(r library.Rules) []string { return r.Order }, func(r *library.Rules, names []string) { r.Order = names })}
	for _, file := range t.library.Files() {
		// Of the generations that have the same counts, the newest stands for all.
		var older []int
		for n := len(file.Generations) - 1; n > 0 && len(older) < maxGenerations && slices.Contains(scripts, file.Name); n-- {
			if file.Generations[n-1] != file.Generations[n] {
				older = append(older, n)
			}
		}
		name := strings.ToLower(file.Name)
		questions = append(questions, ask("packages.generations."+schema.Quote(file.Name), older, strconv.Itoa,
			func(r library.Rules) int { return r.Generations[name] }, func(r *library.Rules, n int) { r.Generations[name] = n }))
	}
	return questions
}
