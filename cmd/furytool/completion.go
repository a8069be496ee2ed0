package main

import (
	"embed"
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
			if err := wantArgs(c, 1, 1); err != nil {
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

// words is all that can be completed, as space-separated lists. A script holds
// them itself, so that completing never runs furytool.
type words struct {
	Commands string
	Flags    map[string]string // by command
	Values   map[string]string // by the word before
}

func completionWords(commands []*cli.Command) words {
	builtins := strings.Join(profile.Builtins(), " ")
	w := words{Flags: map[string]string{}, Values: map[string]string{"--profile": builtins, "profiles": builtins, "completion": "bash zsh powershell"}}
	for _, c := range commands {
		w.Commands += c.Name + " "
		for _, f := range c.Flags {
			name := "--" + f.Names()[0]
			w.Flags[c.Name] += name + " "
			if generic, ok := f.(*cli.GenericFlag); ok {
				if options, ok := generic.Value.(*choice); ok {
					w.Values[name] = strings.Join(options.options, " ")
				}
			}
		}
		w.Flags[c.Name] += "--help"
	}
	w.Commands += "help"
	w.Values["help"] = w.Commands
	return w
}
