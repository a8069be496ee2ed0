//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/furytool/furytool/replay/profile"
)

func pages(t *testing.T) []string {
	t.Helper()
	docs, err := filepath.Glob(root + "/docs/*.md")
	if err != nil || len(docs) == 0 {
		t.Fatal("no docs", err)
	}
	return append(docs, root+"/README.md")
}

// workshop returns a folder with the files that the examples name.
func workshop(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range []string{"corpus", "docs"} {
		if err := os.CopyFS(filepath.Join(dir, name), os.DirFS(root+"/"+name)); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.CopyFS(filepath.Join(dir, "game"), os.DirFS(arenaGame)); err != nil {
		t.Fatal(err)
	}
	for name, source := range map[string]string{
		"match.pcap": arenaMatch, "server.star": root + "/docs/examples/server.star", "bot.star": root + "/docs/examples/bot.star",
		"capture.pcap": handshakePcap, "good.pcap": handshakePcap, "mine.pcap": handshakePcap, "golden.jsonl": root + "/corpus/handshake/golden.jsonl",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(read(t, source)), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// try runs an example, and returns its output. Live commands are moved to free
// ports, and given the other end to talk to.
func try(t *testing.T, dir, command string, mayDiffer bool) string {
	t.Helper()
	command, _, _ = strings.Cut(strings.Replace(command, "go run ./cmd/", "", 1), "  #")
	switch words := strings.Fields(command); {
	case words[0] == "make": // which is running this
		return ""
	case words[0] == "tshark":
		program(t, "tshark")
	case words[1] == "replay" && strings.Contains(command, "--script"):
		command += " --stay 2s --to " + listen(t, "serve", "--packages", arenaGame, "--script", root+"/docs/examples/server.star").address
	case words[1] == "replay":
		command += " --to " + listen(t, "serve", "--playback", handshakePcap).address
	case words[1] == "serve", words[1] == "relay":
		args := strings.Fields(command + " --listen 127.0.0.1:0")[1:]
		if words[1] == "relay" {
			args = append(args, "--to", listen(t, "serve").address)
		}
		p := start(t, dir, args...).ready()
		if strings.Contains(command, "--silent") {
			run("", "replay", "--to", p.address, "--timeout", "1ms")
			p.await("HELLO")
		} else {
			ok(t, "", "replay", "--to", p.address)
		}
		return p.end(os.Interrupt, 0)
	}
	cmd := exec.CommandContext(t.Context(), "sh", "-c", command)
	cmd.Dir = dir
	out, _ := cmd.CombinedOutput()
	if code := cmd.ProcessState.ExitCode(); code != 0 && (code != 1 || !mayDiffer) {
		t.Errorf("%s: exit %d\n%s", command, code, out)
	}
	return string(out)
}

func TestDocsExamples(t *testing.T) {
	for _, page := range pages(t) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			dir := workshop(t)
			for _, block := range codeBlock.FindAllStringSubmatch(read(t, page), -1) {
				tryBlock(t, dir, block[1], block[2])
			}
		})
	}
}

func tryBlock(t *testing.T, dir, language, text string) {
	t.Helper()
	var err error
	switch language {
	case "sh":
		for line := range strings.Lines(text) {
			try(t, dir, strings.TrimSpace(line), false)
		}
	case "console":
		command, want, _ := strings.Cut(strings.TrimPrefix(text, "$ "), "\n")
		pattern := `(?s)\A` + strings.ReplaceAll(regexp.QuoteMeta(want), "\\.\\.\\.\n", ".*") + `\z`
		if got := try(t, dir, command, true); !regexp.MustCompile(pattern).MatchString(got) {
			t.Errorf("%s prints:\n%s", command, got)
		}
	case "toml":
		_, err = profile.Open(write(t, "my.toml", text), profile.Options{})
	case "csv":
		_, err = profile.Open(write(t, "my.toml", "[[class]]\nname = 'A'\nfile = '"+write(t, "fields.csv", text)+"'"), profile.Options{})
	}
	if err != nil {
		t.Error(err)
	}
}

func TestDocsLinks(t *testing.T) {
	for _, page := range pages(t) {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)#?([^):]*)\)`).FindAllStringSubmatch(read(t, page), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			heading := regexp.MustCompile(`(?im)^#+ ` + strings.ReplaceAll(link[2], "-", `[.,:]? `) + `$`)
			if text := read(t, target); link[2] != "" && !heading.MatchString(text) {
				t.Errorf("%s: %s leads nowhere", page, link[0])
			}
		}
	}
}

func TestEveryHelpHasExamplesThatRun(t *testing.T) {
	for _, c := range new(tool).commands() {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			_, examples, _ := strings.Cut(ok(t, "", c.Name, "--help"), "Example:")
			lines := regexp.MustCompile(`(?m)^ +(furytool `+c.Name+`.*)$`).FindAllStringSubmatch(examples, -1)
			if len(lines) == 0 {
				t.Error("no example")
			}
			for _, line := range lines {
				try(t, workshop(t), line[1], c.Name == "scan")
			}
		})
	}
}

var completions = map[string]string{"de": "detect decode", "decode --str": "--strict", "diff --by m": "messages", "serve --profile u": "ut99"}

func TestPowerShellCompletion(t *testing.T) {
	script, want := ok(t, "", "completion", "powershell"), ""
	for typed, words := range completions {
		script += "$line = 'furytool " + typed + "'; (TabExpansion2 $line $line.Length).CompletionMatches.CompletionText -join ' '\n"
		want += words + "\n"
	}
	t.Setenv("POWERSHELL_TELEMETRY_OPTOUT", "1")
	t.Setenv("POWERSHELL_UPDATECHECK", "Off")
	if got := runProgram(t, program(t, "pwsh"), "-NoProfile", "-File", write(t, "complete.ps1", script)); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCompletion(t *testing.T) {
	for typed, want := range completions {
		script := ok(t, "", "completion", "bash") + "COMP_WORDS=(furytool " + typed + "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _furytool; echo ${COMPREPLY[@]}"
		if got := runProgram(t, program(t, "bash"), "-c", script); got != want+"\n" {
			t.Errorf("bash, %q: %q", typed, got)
		}
	}
	script := `compdef() { :; }; compadd() { print -r -- "$@"; }` + "\n" + ok(t, "", "completion", "zsh") + "words=(furytool diff --by m); CURRENT=4; _furytool"
	contains(t, runProgram(t, program(t, "zsh"), "-fc", script), "packets bunches messages")
}
