package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/furytool/furytool/cmd/furytool/internal/render"
	"github.com/furytool/furytool/corpus"
	"github.com/furytool/furytool/replay"
	"github.com/furytool/furytool/replay/diff"
	"github.com/furytool/furytool/replay/words"
)

func compareFlags() []cli.Flag {
	return []cli.Flag{
		listFlag("ignore", "do not compare this `KEY`: one of a record (id, ack, seq, ...) or a field's name"),
		numberFlag("max", "describe the first `N` differences and count the rest; 0 describes all", 10, 0),
	}
}

func compareOptions(c *cli.Context) diff.Options {
	opts := diff.Options{ByMessages: slices.Contains([]string{"bunches", "messages"}, c.String("by")), Limit: number(c, "max")}
	for _, keys := range c.StringSlice("ignore") {
		opts.Ignore = append(opts.Ignore, strings.Split(keys, ",")...)
	}
	return opts
}

func (t *tool) diffCommand() *cli.Command {
	return &cli.Command{
		Name: "diff", Usage: "compare two inputs, or check a corpus against its goldens", ArgsUsage: "WANT GOT, or DIR",
		Description: "Each side is a golden (the output of decode --json) or any input. With one folder, every case at\n" +
			"or under it is checked: a folder with capture.* or packets/, golden.jsonl, and perhaps profile.toml.\n" +
			"--by actors compares two sessions of play by class and field, and says what one server does that the other does not.\n\n" +
			examples("diff golden.jsonl capture.pcap", "diff good.pcap mine.pcap --by bunches --ignore NONCE", "diff corpus", "diff match.pcap match.pcap --by actors --packages game"),
		Flags: slices.Concat([]cli.Flag{
			choiceFlag("by", "what to compare (messages is another name for bunches), `MODE`", "packets", "packets", "bunches", "messages", "actors"),
			switchFlag("update", "write the goldens, or WANT, instead of comparing"),
		}, compareFlags(), resultFlags(), inputFlags()),
		Action: func(c *cli.Context) error {
			if err := wantArgs(c, 1, 2); err != nil {
				return err
			}
			return t.printing(c, compare)
		},
	}
}

func compare(j *job) error {
	read, err := j.readOptions()
	want, got := j.c.Args().Get(0), j.c.Args().Get(1)
	switch {
	case err != nil:
		return err
	case j.c.String("by") == "actors" && (j.c.NArg() == 1 || j.c.Bool("update")):
		return usageError(j.c.Command, "--by actors compares two captures, and has no goldens")
	case j.c.String("by") == "actors":
		return compareActors(j, want, got)
	case j.c.NArg() == 1:
		return compareCorpus(j, want, read)
	case j.c.Bool("update"):
		err = corpus.WriteGolden(want, got, read)
		if err == nil {
			j.notice("wrote " + want + "; read it before you rely on it")
		}
		return err
	}
	result, err := diff.Inputs(want, got, read, compareOptions(j.c))
	j.clearBar()
	if result == nil {
		return err
	}
	j.records = result.Compared + result.Count
	hintAtPackages(j, result)
	return unmetIf(result.Count > 0, j.then(err, func() error {
		if j.c.Bool("json") {
			return writeJSON(j.out, result)
		}
		_, err := j.out.WriteString(result.String())
		return err
	}))
}

// hintAtPackages explains a golden whose actors have classes that the input's lack.
func hintAtPackages(j *job, r *diff.Result) {
	lacksClass := func(f diff.Field) bool { return f.Field == "class" && f.Got == "(none)" }
	if !j.c.IsSet("packages") && slices.ContainsFunc(r.Differences, func(d diff.Difference) bool { return slices.ContainsFunc(d.Fields, lacksClass) }) {
		j.notice("the golden names classes that are not known here; give the game's folder with --packages, or in a case as game/")
	}
}

type caseStatus string

const (
	caseOK      caseStatus = "ok"
	caseDiffers caseStatus = "differs"
	caseError   caseStatus = "error"
	caseUpdated caseStatus = "updated"
)

// caseResult is one row of a corpus run.
type caseResult struct {
	Case   string     `json:"case"`
	Status caseStatus `json:"status"`
	Error  string     `json:"error,omitempty"`
	*diff.Result
}

func runCase(c corpus.Case, read replay.Options, opts diff.Options, update bool) caseResult {
	r := caseResult{Case: c.Name, Status: caseOK}
	var err error
	if update {
		r.Status, err = caseUpdated, c.Update(read)
	} else {
		r.Result, err = c.Run(read, opts)
	}
	if err == nil && !update && r.Count > 0 {
		r.Status = caseDiffers
	}
	if err != nil {
		r.Status, r.Error = caseError, err.Error()
	}
	return r
}

func compareCorpus(j *job, dir string, read replay.Options) error {
	cases, err := corpus.Find(dir)
	if err != nil {
		return fmt.Errorf("%w\nto compare two inputs, name both", err)
	}
	read.Notice = nil // a corpus holds odd cases on purpose
	var (
		rows     [][]string
		details  strings.Builder
		failures []error
		counts   = map[caseStatus]int{}
	)
	for _, c := range cases {
		r := runCase(c, read, compareOptions(j.c), j.c.Bool("update"))
		j.records++
		counts[r.Status]++
		row := []string{r.Case, string(r.Status), "", ""}
		if r.Error != "" {
			failures = append(failures, errors.New(r.Error))
		} else if r.Result != nil {
			row[2], row[3] = strconv.Itoa(r.Compared), strconv.Itoa(r.Count)
			if r.Count > 0 {
				hintAtPackages(j, r.Result)
				fmt.Fprintf(&details, "\n%s:\n%s", render.Escape(r.Case), r.Result)
			}
		}
		rows = append(rows, row)
		if j.c.Bool("json") {
			err = cmp.Or(err, writeJSON(j.out, r))
		}
	}
	if !j.c.Bool("json") {
		err = render.Table(j.out, []string{"case", "status", "compared", "differences"}, rows)
		fmt.Fprintf(j.out, "%s\n%s: ", &details, words.Count(len(cases), "case"))
		if j.c.Bool("update") {
			fmt.Fprintf(j.out, "%d updated, %d could not be; read the goldens before you rely on them\n", counts[caseUpdated], counts[caseError])
		} else {
			fmt.Fprintf(j.out, "%d ok, %d different, %d could not be run\n", counts[caseOK], counts[caseDiffers], counts[caseError])
		}
	}
	return unmetIf(counts[caseDiffers] > 0, cmp.Or(errors.Join(failures...), err))
}
