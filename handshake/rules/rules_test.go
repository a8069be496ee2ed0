package rules_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/furytool/furytool/bunch/actor"
	"github.com/furytool/furytool/handshake/control"
	"github.com/furytool/furytool/handshake/rules"
)

var names = rules.Names{Messages: new(control.Codec), Calls: actor.Compile(actor.Build{}, nil, nil)}

func TestRulesFireInOrderOfTime(t *testing.T) {
	start := time.Unix(100, 0)
	r := rules.Runner{Names: names, Rules: []rules.Rule{
		{On: "LOGIN", After: time.Second, Every: 2 * time.Second, Times: 3},
		{On: "login", Match: []control.Field{{Name: "Name", Value: "a*"}}},
		{On: "LOGIN", Match: []control.Field{{Name: "Name", Value: "b*"}}},
		{On: "JOIN"},
	}}
	r.Heard(start, new(control.Parse("LOGIN URL=Map?Name=Ann")))
	var got []string
	for _, second := range []int{0, 1, 2, 8, 9, 20} { // it stalls from 2 to 8
		for f, due := r.Next(start.Add(time.Duration(second) * time.Second)); due; f, due = r.Next(start.Add(time.Duration(second) * time.Second)) {
			got = append(got, fmt.Sprint(second, ":", f.Rule.On, ":", f.Last))
		}
	}
	if want := "0:login:true 1:LOGIN:false 8:LOGIN:false 9:LOGIN:true"; strings.Join(got, " ") != want || !r.Deadline().IsZero() {
		t.Error(got, r.Deadline())
	}
}

func TestVariables(t *testing.T) {
	for text, want := range map[string]string{
		"${one} $${one}":          "a ${one}, false, <nil>",
		"${sweep}":                "y, true, <nil>",
		"${msg.Name} ${response}": "Ann -1812032818, false, <nil>",
		"${msg.Team}":             ", false, ${msg.Team}: LOGIN has no such field",
		"${other}":                ", false, ${other} is not a variable here",
		"${one":                   "a, false, ${ has no closing }",
	} {
		sc := rules.Scope{
			Vars: []rules.Var{{Name: "one", Values: []string{"a"}}, {Name: "sweep", Values: []string{"x", "y"}}}, Turn: 3,
			Trigger: &rules.Trigger{Message: control.Parse("LOGIN URL=Map?Name=Ann")},
		}
		filled := sc.Fill(new(rules.Line(text)))
		if got := fmt.Sprintf("%s, %v, %v", filled.Messages[0].Text, sc.Swept, sc.Err); got != want {
			t.Errorf("%s: %s", text, got)
		}
	}
}

func FuzzExpand(f *testing.F) {
	f.Add("a $${b} ${c")
	f.Fuzz(func(t *testing.T, text string) {
		var sc rules.Scope
		if got := sc.Expand(text); !strings.Contains(text, "${") && (got != text || sc.Err != nil) {
			t.Errorf("%q became %q: %v", text, got, sc.Err)
		}
	})
}
