package main

import (
	"embed"
	"slices"
	"strings"
	"text/template"

	"github.com/urfave/cli/v2"

	"github.com/furytool/furytool/replay/profile"
)

//go:embed completion/*.tmpl
var completionScripts embed.FS

func (t *tool) completionCommand() *cli.Command {
	return &cli.Command{
		Name: "completion", Usage: "print a completion script for a shell", ArgsUsage: "bash|zsh|powershell",
		Description: "Load it from your shell's start-up file:\n" +
			"  bash, zsh:   source <(furytool completion bash)\n" +
			"  PowerShell:  furytool completion powershell | Out-String | Invoke-Expression\n\n" + examples("completion bash"),
		Action: func(c *cli.Context) error {
			err := wantArgs(c, 1, 1)
			if err != nil {
				return err
			}
			script, err := completionScripts.ReadFile("completion/" + c.Args().First() + ".tmpl")
			if err != nil {
				return usageError(c.Command, "give %s", c.Command.ArgsUsage)
			}
			parsed, err := template.New("").Parse(string(script))
			if err != nil {
				return err
			}
			return parsed.Execute(t.stdout, completionWords(t.commands()))
		},
	}
}

// completionLists is all that can be completed, as space-separated lists. A script holds
// them itself, so that completing never runs furytool.
type completionLists struct {
	Commands string
	Flags    []wordList // by command
	Values   []wordList // by the word before
}

type wordList struct{ After, Words string }

func completionWords(commands []*cli.Command) completionLists {
	builtins := strings.Join(profile.Builtins(), " ")
	w := completionLists{Values: []wordList{{"--profile", builtins}, {"profiles", builtins}, {"completion", "bash zsh powershell"}}}
	for _, c := range commands {
		w.Commands += c.Name + " "
		flags := ""
		for _, f := range c.Flags {
			name := "--" + f.Names()[0]
			flags += name + " "
			values := (wordList{name, choicesOf(f)})
			if values.Words != "" && !slices.Contains(w.Values, values) {
				w.Values = append(w.Values, values)
			}
		}
		w.Flags = append(w.Flags, wordList{c.Name, flags + "--help"})
	}
	w.Commands += "help"
	w.Values = append(w.Values, wordList{"help", w.Commands})
	return w
}

func choicesOf(f cli.Flag) string {
	if generic, ok := f.(*cli.GenericFlag); ok {
		if c, ok := generic.Value.(*choice); ok {
			return strings.Join(c.options, " ")
		}
	}
	return ""
}
