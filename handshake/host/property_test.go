package host_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/world"
	"github.com/furytool/furytool/handshake/host"
)

// model is what the rules of docs/scripts.md say that an actor is, worked out apart from the host.
type model struct {
	*world.Actor
	label   string
	owner   *player
	private bool
	health  string
	x       float64 // it is in every client's view while this is 0
	friend  *model
	secrets map[*player]string
}

func (m *model) isFor(p *player) bool { return m.Alive() && (m.owner == p || !m.private && m.x == 0) }

// match plays at random. A value that is for one client has that client's ID as its last digit.
type match struct {
	*lab
	models []*model
	told   map[*player][]string
	serial int64
}

// valueFor returns a number that has not been used, and that says who may be sent it: one client, or with nil all.
func (m *match) valueFor(p *player) (actor.Value, string) {
	m.serial += 10
	n := m.serial
	if p != nil {
		n += int64(p.ID)
	}
	return actor.IntOf(n), strconv.FormatInt(n, 10)
}

func (m *match) act() {
	p := m.players[m.rand.IntN(len(m.players))]
	living := slices.DeleteFunc(slices.Clone(m.models[1:]), func(a *model) bool { return !a.Alive() })
	if len(living) < 2 || len(living) < 12 && m.rand.IntN(8) == 0 {
		a := &model{label: strconv.Itoa(len(m.models)), health: "unset", secrets: map[*player]string{}}
		s := host.Spawn{At: at(0)}
		if m.rand.IntN(2) == 0 {
			a.owner, a.private = p, m.rand.IntN(2) == 0
			s.Owner, s.Private = p.Client, a.private
		}
		a.Actor = m.spawn(a.label, s)
		m.must(m.Set(a.Actor, "Friend", host.Ref(nil)))
		m.models = append(m.models, a)
		return
	}
	a, other := living[m.rand.IntN(len(living))], living[m.rand.IntN(len(living))]
	var value actor.Value
	switch m.rand.IntN(12) {
	case 0:
		m.Destroy(a.Actor)
	case 1, 2:
		a.owner = p
		m.must(m.Give(a.Actor, p.Client))
	case 3, 4:
		a.friend = other
		m.must(m.Set(a.Actor, "Friend", host.Ref(other.Actor)))
	case 5, 6:
		value, a.secrets[p] = m.valueFor(p)
		m.change(a.Actor, "Secret", value, host.Audience{To: p.Client})
	case 7, 8:
		value, text := m.valueFor(a.owner)
		m.must(m.Call(a.Actor, "Tell", value))
		for _, p := range m.players {
			if a.isFor(p) && (a.owner == nil || a.owner == p) {
				m.told[p] = append(m.told[p], "Tell={N="+text+"}")
			}
		}
	case 9:
		a.x = 5000 - a.x
		m.must(m.Set(a.Actor, "Location", at(a.x)))
		for _, p := range m.players {
			m.must(p.View(m.models[0].Actor, 1000))
		}
	default:
		value, a.health = m.valueFor(nil)
		m.must(m.Set(a.Actor, "Health", value))
	}
}

func (m *match) expected(p *player) string {
	var all []string
	for _, a := range m.models {
		friend := "none"
		if a.friend != nil && a.friend.isFor(p) {
			friend = a.friend.label
		}
		if a.isFor(p) {
			all = append(all, strings.Join([]string{a.label, a.health, friend, cmp.Or(a.secrets[p], "unset")}, ":"))
		}
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

func TestReplicasEndUpRightOnABadNetwork(t *testing.T) {
	g := gameWith(t, "layout.channels = 40")
	for seed := range uint64(40) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m := &match{lab: newLab(t, g), told: map[*player][]string{}}
			for range 3 {
				m.join()
			}
			m.models = []*model{{Actor: m.spawn("centre", host.Spawn{At: at(0)}), label: "centre", health: "unset"}}
			m.must(m.Set(m.models[0].Actor, "Friend", host.Ref(nil)))
			m.rand, m.chaos = rand.New(rand.NewPCG(seed, 0)), 0.15
			for range 400 {
				m.act()
				m.run(time.Duration(m.rand.IntN(12)) * step)
			}
			m.run(30 * time.Second)
			for _, p := range m.players {
				m.want(p.has("Health", "Friend", "Secret"), m.expected(p))
				m.want(strings.Join(slices.Sorted(strings.FieldsSeq(p.of("Tell"))), " "), strings.Join(slices.Sorted(slices.Values(m.told[p])), " "))
				for secret := range strings.FieldsSeq(p.of("Secret")) {
					if !strings.HasSuffix(secret, strconv.Itoa(p.ID)) {
						t.Errorf("client %d was sent %s", p.ID, secret)
					}
				}
			}
		})
	}
}
