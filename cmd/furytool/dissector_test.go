package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// agreeWithTshark runs the real tshark with our plug-in, and compares its fields with our records.
func agreeWithTshark(t *testing.T, input, profile string, tsharkFlags ...string) {
	t.Helper()
	tshark, pcap := program(t, "tshark"), filepath.Join(t.TempDir(), "input.pcap")
	ok(t, "", "encode", input, "-o", pcap, "--profile", profile)
	plugin := write(t, "unreal.lua", ok(t, "", "dissector", "--profile", profile))
	args := append([]string{"-X", "lua_script:" + plugin, "-r", pcap, "-T", "json", "--no-duplicate-keys"}, tsharkFlags...)
	for _, field := range strings.Fields("id ack channel seq bits data name message malformed") {
		args = append(args, "-e", "unreal."+field)
	}
	type frame struct {
		Source struct{ Layers map[string][]string } `json:"_source"`
	}
	frames := parse[[]frame](t, runProgram(t, tshark, append(args, "-e", "_ws.lua.error")...))[0]
	records := parse[jsonRecord](t, ok(t, "", "decode", "--json", pcap, "--profile", profile))
	if len(frames) != len(records) {
		t.Fatalf("%d frames, %d records", len(frames), len(records))
	}
	talk := ok(t, "", "decode", pcap, "--profile", profile)
	for i, r := range records {
		want, got := map[string][]string{}, frames[i].Source.Layers
		add := func(field string, value any) {
			want["unreal."+field] = append(want["unreal."+field], fmt.Sprint(value))
		}
		if r.Size == 0 {
			continue // UDP hands an empty datagram to no dissector
		}
		if r.Error == nil || r.Error.Bit > 0 {
			add("id", r.ID)
		}
		for _, it := range r.Items {
			if it.Kind == "ack" {
				add("ack", it.ID)
				continue
			}
			add("channel", it.Channel)
			if add("bits", it.Bits); it.Reliable {
				add("seq", it.Seq)
			}
			if it.Bits > 0 {
				add("data", it.Data)
			}
			for _, m := range it.Messages {
				add("name", m.Name)
				// A binary message has no text in a record, so decode's line stands in.
				line := cmp.Or(m.Text, append(got["unreal.message"], "")[min(len(want["unreal.message"]), len(got["unreal.message"]))])
				add("message", line)
				contains(t, talk, " "+line)
			}
		}
		_, malformed := got["unreal.malformed"]
		if delete(got, "unreal.malformed"); fmt.Sprint(got) != fmt.Sprint(want) || malformed != (r.Error != nil) {
			t.Errorf("packet %d:\ntshark %.900v\n  ours %.900v", r.N, fmt.Sprint(got), fmt.Sprint(want))
		}
	}
}

func TestDissectorOverTheCorpus(t *testing.T) {
	t.Parallel()
	for _, input := range []string{"handshake/capture.pcap", "sink-104-raw/packets", "published/capture.hex", "malformed/capture.hex", "controller/capture.hex"} {
		t.Run(input, func(t *testing.T) { agreeWithTshark(t, root+"/corpus/"+input, "fury") })
	}
}

func TestDissectorOverRealGames(t *testing.T) {
	t.Parallel()
	for name, profile := range games {
		t.Run(name, func(t *testing.T) { agreeWithTshark(t, shared(t, "games/"+name+".hex"), profile) })
	}
}

func TestDissectorWithAnOddProfileAndDecodeAs(t *testing.T) {
	profile := write(t, "odd.toml", `name = "x\"]]\nos.exit(3) --"
layout = { prefix_bytes = 2, packet_ids = 4294967296, strings = "compact", server = { max_packet = 1500 } }`)
	var records string
	for _, from := range []string{`"src":"[::1]:5000","dst":"[::1]:9000","from":"client"`, `"src":"[::1]:9000","dst":"[::1]:5000","from":"server"`} {
		seq := 1 + len(records)%7
		records += `{` + from + `,"prefix":"abcd","id":4294967295,"items":[{"kind":"ack","id":4000000000},` + said(seq+min(1, len(records)), "A %s %n "+strings.Repeat("b", 100)) + "]}\n"
	}
	agreeWithTshark(t, write(t, "records.jsonl", records), profile, "-d", "udp.port==9000,unreal")
}

func TestDissectorInfoColumn(t *testing.T) {
	source := ok(t, "", "dissector")
	if operator := regexp.MustCompile(`bit32|bit\.\w|<<|>>|&|//| \| `).FindString(source); operator != "" {
		t.Errorf("the plug-in uses %q", operator)
	}
	pcap := filepath.Join(t.TempDir(), "input.pcap")
	ok(t, "", "encode", "--text", "HELLO \x1b[2JЖ", "-o", pcap)
	out := runProgram(t, program(t, "tshark"), "-X", "lua_script:"+write(t, "unreal.lua", source), "-r", pcap, "-Y", `unreal.message contains "HELLO" && unreal.open == 1`)
	contains(t, out, `UNREAL`, `id 0 [ch 0 seq 1 open] HELLO \x1b[2J\u0416`)
}
