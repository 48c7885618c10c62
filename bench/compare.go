package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sightline-engine/sightline/bench/workload"
)

// contest is one pair of runs: a mode of this command, and a program of bench/colyseus.
type contest struct{ mode, program, variant string }

var (
	tickContest  = contest{"tick", "run.js", "quantised"}
	floatContest = contest{"tick", "run.js", "float"}
	roughContest = contest{"rough", "run.js", "quantised"}
	liveContest  = contest{"live", "live.js", "quantised"}
)

// measure is one row of the comparison.
type measure struct {
	title   string
	contest contest
	key     string
	// targets holds the least ratio that is aimed for, by scenario.
	targets map[string]float64
}

var (
	tickTime = measure{"tick, ms", tickContest, "tick_ms", map[string]float64{
		"match": 5, "arena": 8, "world": 10, "crowd": 1, "idle": 4, "churn": 8,
	}}
	tickBytes = measure{"bytes per player and tick", tickContest, "bytes_per_player_tick", map[string]float64{
		"match": 4, "arena": 4, "world": 4, "crowd": 4, "idle": 2, "churn": 4,
	}}
	liveCPU = measure{"live CPU, ms", liveContest, "live_cpu_ms", map[string]float64{"match": 2, "arena": 2, "world": 4}}

	roughTargets = map[string]float64{"match": 3, "arena": 3, "world": 3, "churn": 3}

	measures = []measure{
		tickTime, tickBytes, liveCPU,
		{"float bytes", floatContest, "bytes_per_player_tick", map[string]float64{
			"match": 2, "arena": 2, "world": 2, "crowd": 2, "idle": 2, "churn": 2,
		}},
		{"join bytes", tickContest, "join_bytes", map[string]float64{"world": 4}},
		{"rough tick, ms", roughContest, "tick_ms", roughTargets},
		{"rough bytes", roughContest, "bytes_per_player_tick", roughTargets},
	}
)

// outcome holds both systems' figures for one scenario, over the rounds.
type outcome struct {
	scenario     workload.Scenario
	theirs, ours map[contest][]figures
}

// of returns the medians of a measure, or false if its contest was skipped.
func (o outcome) of(m measure) (theirs, ours float64, ok bool) {
	if len(o.ours[m.contest]) == 0 {
		return 0, 0, false
	}
	return median(o.theirs[m.contest], m.key), median(o.ours[m.contest], m.key), true
}

func median(runs []figures, key string) float64 {
	var values []float64
	for _, run := range runs {
		value, ok := run[key].(float64)
		if !ok {
			panic("bench: a run reported no " + key)
		}
		values = append(values, value)
	}
	return percentile(values, 0.5)
}

// compare runs this engine and Colyseus in turns, each run in a process of its own.
func compare(args []string) (any, error) {
	flags := flag.NewFlagSet("compare", flag.ContinueOnError)
	rounds := flags.Int("rounds", 1, "take the median of `N` runs of tick and live")
	noLive := flags.Bool("no-live", false, "skip the runs over sockets")
	chart := flags.String("chart", "", "write the README's chart to `FILE`, such as docs/benchmarks.svg")
	if flags.Parse(args) != nil || *rounds < 1 {
		return nil, errUsage
	}
	var scenarios []workload.Scenario
	for _, name := range flags.Args() {
		s, err := workload.FindScenario(name)
		if err != nil {
			return nil, err
		}
		scenarios = append(scenarios, s)
	}
	if scenarios == nil {
		scenarios = workload.Scenarios
	}
	colyseus, err := buildColyseus()
	if err != nil {
		return nil, err
	}
	contests := []contest{floatContest, roughContest}
	for range *rounds {
		if contests = append(contests, tickContest); !*noLive {
			contests = append(contests, liveContest)
		}
	}
	var outcomes []outcome
	for _, s := range scenarios {
		o, err := runContests(colyseus, s, contests)
		if err != nil {
			return nil, err
		}
		outcomes = append(outcomes, o)
	}
	writeTable(os.Stdout, outcomes)
	if *chart != "" {
		return nil, os.WriteFile(*chart, drawChart(outcomes), 0o644)
	}
	return nil, nil
}

func runContests(colyseus string, scenario workload.Scenario, contests []contest) (outcome, error) {
	o := outcome{scenario, map[contest][]figures{}, map[contest][]figures{}}
	self, err := os.Executable()
	if err != nil {
		return o, err
	}
	for _, c := range contests {
		theirs, err := runForFigures(colyseus, "node", filepath.Join("dist", c.program), scenario.Name, c.variant)
		if err != nil {
			return o, err
		}
		ours, err := runForFigures("", self, c.mode, scenario.Name, c.variant)
		if err != nil {
			return o, err
		}
		o.theirs[c], o.ours[c] = append(o.theirs[c], theirs), append(o.ours[c], ours)
	}
	theirs, ours, _ := o.of(measure{contest: tickContest, key: "visible_mean"})
	if math.Abs(ours/theirs-1) > 0.01 {
		return o, fmt.Errorf("%s: the systems did different work: a player sees %v entities here, and %v in Colyseus", scenario.Name, ours, theirs)
	}
	return o, nil
}

// writeTable writes Markdown.
func writeTable(w io.Writer, outcomes []outcome) {
	fmt.Fprintln(w, "| scenario | measure | Colyseus | Sightline | ratio | target |\n|---|---|--:|--:|--:|---|")
	for _, o := range outcomes {
		for _, m := range measures {
			theirs, ours, ok := o.of(m)
			if !ok {
				continue
			}
			verdict := ""
			if target, set := m.targets[o.scenario.Name]; set && theirs/ours >= target {
				verdict = fmt.Sprintf("%v, met", target)
			} else if set {
				verdict = fmt.Sprintf("%v, MISSED", target)
			}
			fmt.Fprintf(w, "| %-5s | %-25s | %7s | %7s | %5.2f | %-10s |\n", o.scenario.Name, m.title, digits(theirs), digits(ours), theirs/ours, verdict)
		}
	}
	for _, o := range outcomes {
		if o.wasThrottled() {
			fmt.Fprintf(w, "\nDo not use the live figure of %s: the players fell behind, so the server may have sent them less.\n", o.scenario.Name)
		}
	}
}

// wasThrottled reports whether congestion control spared a live run some of the work.
func (o outcome) wasThrottled() bool {
	return slices.ContainsFunc(o.ours[liveContest], func(run figures) bool {
		return median([]figures{run}, "throttled_share") > 0.05
	})
}

// digits gives three significant digits, or the whole number.
func digits(v float64) string {
	if v >= 100 {
		return fmt.Sprintf("%.0f", v)
	}
	return fmt.Sprintf("%.3g", v)
}

// benchFolder returns the path of this command's source.
func benchFolder() (string, error) {
	out, err := output("", "go", "list", "-f", "{{.Dir}}", "github.com/sightline-engine/sightline/bench")
	return strings.TrimSpace(string(out)), err
}

// buildColyseus installs and builds bench/colyseus, and returns its path.
func buildColyseus() (string, error) {
	folder, err := benchFolder()
	if err != nil {
		return "", err
	}
	folder = filepath.Join(folder, "colyseus")
	if _, err = os.Stat(filepath.Join(folder, "node_modules")); errors.Is(err, os.ErrNotExist) {
		_, err = output(folder, "npm", "ci")
	}
	if err == nil {
		_, err = output(folder, "npm", "run", "--silent", "build")
	}
	return folder, err
}

// runForFigures runs a program that prints a line of JSON, and shows that line as progress.
func runForFigures(folder string, command ...string) (result figures, err error) {
	out, err := output(folder, command...)
	if err != nil {
		return nil, err
	}
	fmt.Fprintf(os.Stderr, "%s %s\n", filepath.Base(command[1]), bytes.TrimSpace(out))
	err = json.Unmarshal(out, &result)
	return result, err
}

func output(folder string, command ...string) ([]byte, error) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Stderr = folder, os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", strings.Join(command, " "), err)
	}
	return out, nil
}
