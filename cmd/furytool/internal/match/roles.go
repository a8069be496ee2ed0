package match

import (
	"slices"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
)

// Role is an actor that comes with each player, such as its pawn.
type Role struct {
	Class *actor.Class
	Nth   int // among a player's actors of that class, from 0
	// Public says that other clients were seen to have it, and Private that they were seen not to. With one player, neither may be known.
	Public, Private bool
}

// refersTo returns the actors that a's first values refer to, by a call or else by a property that is no array.
func (a *Actor) refersTo(byCall bool) (all []*Actor) {
	for _, e := range a.Events {
		if e.IsFirst() && e.IsCall() == byCall && e.Field.Count == 0 {
			e.Value.References(func(ref *actor.Value) {
				if target := a.Conn.Target(ref); target != nil {
					all = append(all, target)
				}
			})
		}
	}
	return all
}

// marksOwner reports whether an event shows its actor to be the client's own.
func (m *Match) marksOwner(e *Event) bool {
	name, _ := e.Actor.Conn.Login.Option("Name")
	switch {
	case e.FromClient:
		return true
	case !e.IsFirst():
		return false
	case m.stock.OwnerFlag.Has(e.Field.Name):
		return e.Value.Bool()
	case m.stock.Role.Has(e.Field.Name):
		return strings.Contains(e.Value.Literal(e.Field).Text, "Autonomous")
	}
	sameName := func(other *Conn) bool {
		theirs, _ := other.Login.Option("Name")
		return other != e.Actor.Conn && theirs == name
	}
	return m.stock.PlayerName.Has(e.Field.Name) && name != "" && string(e.Value.Text()) == name && !slices.ContainsFunc(m.Conns, sameName)
}

// linked returns the actors that came at JOIN and are marked as the client's own, or are tied to one that is.
func (m *Match) linked(c *Conn) []*Actor {
	// What a client calls on is its own, however late it came.
	var own []*Actor
	for _, a := range c.Actors {
		marked := !a.Placed && slices.ContainsFunc(a.Events, m.marksOwner)
		if marked && (a.AtJoin() || !slices.ContainsFunc(own, func(other *Actor) bool { return other.Class == a.Class }) && !a.Closed) {
			own = append(own, a)
		}
	}
	for i := 0; i < len(own); i++ {
		named, held := own[i].refersTo(true), own[i].refersTo(false)
		for _, a := range c.Actors {
			if a.Placed || !a.AtJoin() || a.Closed && !c.Left || slices.Contains(own, a) {
				continue
			}
			hasClass := slices.ContainsFunc(own, func(other *Actor) bool { return other.Class == a.Class })
			isNamed := m.nameOn(a) != ""
			if !hasClass && (slices.Contains(a.refersTo(false), own[i]) || slices.Contains(named, a) && !isNamed || slices.Contains(held, a) && isNamed) {
				own = append(own, a)
			}
		}
	}
	return own
}

// lasting returns the actors of a class that a client had at JOIN.
func (c *Conn) lasting(class string) []*Actor {
	return slices.DeleteFunc(slices.Clone(c.Actors), func(a *Actor) bool { return a.Class.Name != class || a.Placed || !a.AtJoin() })
}

// countsPlayers reports whether each client got one actor of a class for each player.
func (m *Match) countsPlayers(class string) bool {
	crowded := false
	for _, c := range m.Players() {
		others := len(m.Company(c, c.Joined.At, c.Joined.At+settling))
		if crowded = crowded || others > 0; len(c.lasting(class)) != 1+others {
			return false
		}
	}
	return crowded
}

// ownAmong picks the client's own among actors that nothing ties to it. Servers tend to open the oldest first.
func (m *Match) ownAmong(c *Conn, actors []*Actor) *Actor {
	older := slices.DeleteFunc(m.Company(c, c.Joined.At, c.Joined.At), func(other *Conn) bool { return other.Joined.Frame > c.Joined.Frame })
	return actors[min(len(older), len(actors)-1)]
}

func (m *Match) findRoles() {
	players := m.Players()
	owned := map[*Conn][]*Actor{}
	holders := map[string]int{} // how many players have an actor of each class
	for _, c := range m.Conns {
		owned[c] = m.ownActors(c)
	}
	for _, c := range players {
		for i, a := range owned[c] {
			if !slices.ContainsFunc(owned[c][:i], func(other *Actor) bool { return other.Class == a.Class }) {
				holders[a.Class.Name]++
			}
		}
	}
	for _, c := range m.Conns {
		counts := map[string]int{}
		for _, a := range owned[c] {
			// One that is tied to few of the players is the world's, and only happens to name them.
			if 2*holders[a.Class.Name] > len(players) || slices.ContainsFunc(a.Events, func(e *Event) bool { return e.FromClient }) {
				a.Own, a.Role = true, m.role(a.Class, counts[a.Class.Name])
				counts[a.Class.Name]++
			}
		}
	}
	m.findOthers()
}

// ownActors returns the actors that came with a client, in order of opening.
func (m *Match) ownActors(c *Conn) []*Actor {
	if c.Demo {
		return m.stockActors(c)
	}
	own := m.linked(c)
	judged := map[string]bool{}
	for _, a := range own {
		judged[a.Class.Name] = true
	}
	for _, a := range c.Actors {
		if judged[a.Class.Name] || a.Placed || !a.AtJoin() {
			continue
		}
		judged[a.Class.Name] = true
		if len(own) > 0 && m.nameOn(a) != "" || m.countsPlayers(a.Class.Name) {
			own = append(own, m.ownAmong(c, c.lasting(a.Class.Name)))
		}
	}
	slices.SortFunc(own, func(a, b *Actor) int { return slices.Index(c.Actors, a) - slices.Index(c.Actors, b) })
	return own
}

// stockActors stands in for a client's own actors in a demo, whose marks of ownership cannot be trusted. They
// are a controller or a pawn that refers to a named player, the marked one if there is one, and the stock parts that it refers to.
func (m *Match) stockActors(c *Conn) []*Actor {
	isNamed := func(a *Actor) bool { return m.nameOn(a) != "" }
	isPart := func(a *Actor) bool {
		return !a.Placed && (m.stock.Pawn.Include(a.Class) || m.stock.Controller.Include(a.Class) || m.stock.PlayerInfo.Include(a.Class))
	}
	players := slices.DeleteFunc(slices.Clone(c.Actors), func(a *Actor) bool {
		return !isPart(a) || isNamed(a) || !slices.ContainsFunc(a.refersTo(false), isNamed)
	})
	if len(players) == 0 {
		return nil
	}
	// A server's demo marks all its actors, among them the onlooker that records it, which has no place.
	player := players[max(0, slices.IndexFunc(players, func(a *Actor) bool {
		return slices.ContainsFunc(a.Events, m.marksOwner) && a.Location.Triple() != [3]float64{}
	}))]
	own := []*Actor{player}
	for _, a := range player.refersTo(false) {
		if isPart(a) && !slices.ContainsFunc(own, func(other *Actor) bool { return other.Class == a.Class }) {
			own = append(own, a)
		}
	}
	return own
}

func (m *Match) role(class *actor.Class, nth int) *Role {
	if i := slices.IndexFunc(m.Roles, func(r *Role) bool { return r.Class.Name == class.Name && r.Nth == nth }); i >= 0 {
		return m.Roles[i]
	}
	m.Roles = append(m.Roles, &Role{Class: class, Nth: nth})
	return m.Roles[len(m.Roles)-1]
}

// findOthers gives the remaining actors of the roles' classes to other players.
func (m *Match) findOthers() {
	met := slices.ContainsFunc(m.Players(), func(c *Conn) bool { return len(m.Company(c, c.Joined.At, c.Last.At-settling/2)) > 0 })
	for _, r := range m.Roles {
		for _, c := range m.Conns {
			for _, a := range c.Actors {
				if a.Role == nil && !a.Placed && a.Class.Name == r.Class.Name {
					// A client's next pawn is its own too.
					a.Role, a.Own = r, !c.Demo && slices.ContainsFunc(a.Events, m.marksOwner)
					r.Public = r.Public || !a.Own
				}
			}
		}
		r.Private = met && !r.Public
	}
}

// Own returns a client's first actor in a role, or nil.
func (c *Conn) Own(r *Role) *Actor {
	if i := slices.IndexFunc(c.Actors, func(a *Actor) bool { return a.Own && a.Role == r }); i >= 0 {
		return c.Actors[i]
	}
	return nil
}
