package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/cmd/furytool/internal/script"
	"github.com/furytool/furytool/replay/live"
	"github.com/furytool/furytool/replay/profile"
)

const (
	maxBots      = 4096
	scriptedStay = 5 * time.Second
)

// crowd is the clients of one replay.
type crowd struct {
	size    int
	profile *profile.Profile
	program *script.Program // nil without a script
	config  live.ReplayConfig
}

func newCrowd(c *cli.Context, p *profile.Profile) (*crowd, error) {
	all := &crowd{size: number(c, "clients"), profile: p}
	if !c.IsSet("script") {
		return all, nil
	}
	var err error
	if all.program, err = script.Open(c.String("script")); err != nil {
		return nil, err
	}
	return all, script.TryBot(all.program, p)
}

// play runs every client to its end. The log and the recordings follow the first.
func (all *crowd) play(to netip.AddrPort, out *liveLog) (replayResult, error) {
	results := make([]replayResult, all.size)
	errs := make([]error, all.size)
	var running sync.WaitGroup
	for i := range all.size {
		running.Go(func() { results[i], errs[i] = all.playOne(i, to, out) })
	}
	running.Wait()
	result := results[max(0, slices.IndexFunc(results, func(r replayResult) bool { return !r.OK }))]
	if all.size > 1 {
		result.Clients = results
	}
	return result, cmp.Or(errs...)
}

func (all *crowd) playOne(turn int, to netip.AddrPort, out *liveLog) (replayResult, error) {
	config := all.config
	config.Turn = turn
	if turn == 0 {
		config.Log = out.log
	}
	var bot *script.Bot
	if all.program != nil {
		bot = script.NewBot(all.program, all.profile, turn+1, func(text string) {
			fmt.Fprintf(out.notes, "client %d: %s\n", turn+1, render.Escape(text))
		})
		config.Bot = bot
	}
	outcome, err := live.Replay(out.ctx, to, config)
	failed := bot != nil && bot.Err() != nil
	if outcome == nil || err != nil && (!failed || !errors.Is(err, bot.Err())) {
		return replayResult{}, err
	}
	result := replayResult{
		OK: outcome.OK() && !failed, Stage: outcome.Stage.String(), Waiting: outcome.Waiting, Reason: outcome.Reason,
		Lost: outcome.Lost, Stopped: outcome.Stopped, Outlasted: outcome.Outlasted, Result: outcome.Diff,
	}
	if failed {
		result.Failure = bot.Err().Error()
	}
	return result, nil
}
