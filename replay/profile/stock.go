package profile

// Stock has the names that an engine's own classes give to a few things. They are the only names of
// classes and fields that furytool relies on, and a profile's [stock] table overrides them.
type Stock struct {
	AlwaysRelevant string // the default that has a class's actors sent wherever a client looks
}

// keys returns each name's key in a profile, with its place.
func (s *Stock) keys() []stockKey {
	return []stockKey{{"always_relevant", &s.AlwaysRelevant}}
}

type stockKey struct {
	key  string
	name *string
}

// stockOf returns the names of an engine, with what each file's [stock] table says.
func (l *loader) stockOf(engine int) Stock {
	stock := stocks[engine]
	var keys []string
	for _, k := range stock.keys() {
		keys = append(keys, k.key)
	}
	for _, table := range l.stock {
		table = table.table(keys...)
		for _, k := range stock.keys() {
			table.get(k.key).str(k.name)
		}
	}
	return stock
}

var stocks = [...]Stock{
	1: {AlwaysRelevant: "bAlwaysRelevant"},
	2: {AlwaysRelevant: "bAlwaysRelevant"},
	3: {AlwaysRelevant: "bAlwaysRelevant"},
}
