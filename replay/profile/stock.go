package profile

import (
	"slices"
	"strings"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/bunch/literal"
)

// Stock has the names that an engine's own Engine package gives to a few things. They are the only
// names of classes and fields that furytool relies on, and a profile's [stock] table overrides them.
type Stock struct {
	AlwaysRelevant Names // the default that has a class's actors sent wherever a client looks
	Hidden         Names // the one that keeps them from being sent otherwise

	// The properties of actors.
	PlayerName, PlayerID             Names
	Owner, OwnerFlag, Role, PeerRole Names
	Physics                          Names

	// The classes from which a game derives its own, and the defaults that name those.
	Start, LevelInfo                       Names
	GameInfo, PlayerInfo, Controller, Pawn Names
	GameInfoIs, PlayerInfoIs, ControllerIs Names
	PawnIs, HUDIs                          Names

	// The calls, and the argument that says where a player is.
	Restart, SetHUD, Move, Where, GoodMove, Say, Hear Names
}

// Names are the names that one thing may have, the likeliest first.
type Names []string

// Has reports whether name is among them, ignoring case.
func (all Names) Has(name string) bool {
	return slices.ContainsFunc(all, func(known string) bool { return strings.EqualFold(known, name) })
}

// In returns the class's field of the first name that it has, or nil.
func (all Names) In(class *actor.Class) *actor.Field {
	for _, name := range all {
		if f := class.Named(name); f != nil {
			return f
		}
	}
	return nil
}

// Include reports whether a class is one of them, or derives from one.
func (all Names) Include(class *actor.Class) bool { return slices.ContainsFunc(all, class.Is) }

// stockEntry is one key of [stock], with its names in engines 1, 2 and 3. Those of
// engines 1 and 2 were read from real packages, and those of 3 are as reported of Fury.
type stockEntry struct {
	key     string
	into    *Names
	engines [3]string
}

func (s *Stock) entries() []stockEntry {
	all := func(names string) [3]string { return [3]string{names, names, names} }
	return []stockEntry{
		{"always_relevant", &s.AlwaysRelevant, all("bAlwaysRelevant")},
		{"hidden", &s.Hidden, all("bHidden")},
		{"player_name", &s.PlayerName, all("PlayerName")},
		{"player_id", &s.PlayerID, all("PlayerID")},
		{"owner", &s.Owner, all("Owner")},
		{"owner_flag", &s.OwnerFlag, all("bNetOwner")},
		{"role", &s.Role, all("Role")},
		{"peer_role", &s.PeerRole, [3]string{"", "", "RemoteRole"}},
		{"physics", &s.Physics, [3]string{"", "", "Physics"}},
		{"start", &s.Start, all("PlayerStart NavigationPoint")},
		{"level_info", &s.LevelInfo, [3]string{"LevelInfo", "LevelInfo", ""}},
		{"game_info", &s.GameInfo, all("GameReplicationInfo")},
		{"player_info", &s.PlayerInfo, all("PlayerReplicationInfo")},
		{"controller", &s.Controller, [3]string{"", "PlayerController", "PlayerController"}},
		{"pawn", &s.Pawn, [3]string{"PlayerPawn", "Pawn", "Pawn"}},
		{"game_info_default", &s.GameInfoIs, all("GameReplicationInfoClass")},
		{"player_info_default", &s.PlayerInfoIs, all("PlayerReplicationInfoClass")},
		{"controller_default", &s.ControllerIs, [3]string{"", "PlayerControllerClassName", "PlayerControllerClass"}},
		{"pawn_default", &s.PawnIs, [3]string{"DefaultPlayerClass", "DefaultPlayerClassName PawnClass", "DefaultPawnClass"}},
		{"hud_default", &s.HUDIs, all("HUDType")},
		{"restart", &s.Restart, [3]string{"", "ClientRestart", "ClientRestart"}},
		{"set_hud", &s.SetHUD, [3]string{"", "ClientSetHUD", "ClientSetHUD"}},
		{"move", &s.Move, all("ServerMove")},
		{"where", &s.Where, all("ClientLoc")},
		{"good_move", &s.GoodMove, all("ClientAckGoodMove")},
		{"say", &s.Say, [3]string{"Say TeamSay", "ServerSay ServerTeamSay", "ServerSay ServerTeamSay"}},
		{"hear", &s.Hear, all("TeamMessage ClientMessage")},
	}
}

// stockOf returns the names of an engine, with what each file's [stock] table says.
func (l *loader) stockOf(engine int) (stock Stock) {
	var keys []string
	for _, e := range stock.entries() {
		keys, *e.into = append(keys, e.key), strings.Fields(e.engines[engine-1])
	}
	for _, table := range l.stock {
		table = table.table(keys...)
		for _, e := range stock.entries() {
			if n := table.get(e.key); n != nil && n.kind == literal.Text {
				*e.into = strings.Fields(n.text)
			} else {
				n.strs((*[]string)(e.into))
			}
		}
	}
	return stock
}
