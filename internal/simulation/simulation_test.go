package simulation

import (
	"flag"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

var (
	first    = flag.Uint64("first", 1, "the `seed` of the first game")
	games    = flag.Int("games", 2500, "how many games to play")
	failures = flag.Int("failures", 3, "stop after this many failures")
	trace    = flag.Bool("moves", false, "log every move of the director")
)

func TestGames(t *testing.T) {
	// Games make much garbage and keep little, so by default most of the time would go to collecting.
	defer debug.SetGCPercent(debug.SetGCPercent(2000))
	var log func(string, ...any)
	if *trace {
		log = t.Logf
	}
	tally, played, failed := Tally{}, 0, 0
	for ; played < *games && failed < *failures; played++ {
		seed := *first + uint64(played)
		if err := Play(seed, tally, log); err != nil {
			failed++
			t.Errorf("seed %d: %v\nrepeat it: go test -v ./internal/simulation -first=%d -games=1 -moves", seed, err, seed)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(tally)) {
		t.Logf("%10d %s", tally[name], name)
	}
	if played >= 500 {
		for _, name := range []string{"RPCs", "requests", "lost packets", "rollbacks", "predicted spawns", "rewound entities"} {
			assert.Positive(t, tally[name], "the games had no %s", name)
		}
	}
	fmt.Printf("%d games\n", played)
}

// These games reach corners that the quick batch does not. A change to the
// director or the plan changes what a seed plays, so they must then be found again.
func TestRareGames(t *testing.T) {
	for name, seed := range map[string]uint64{
		"a large value is queued behind a hurried call":              6020,
		"a spawn arrives before the news that its parent is lost":    7130,
		"a large value arrives before a small one has been drawn":    7385,
		"an entity is lost before its last record is rolled back to": 15532,
		"a pawn fires and is destroyed in the tick of its birth":     137830,
	} {
		assert.NoError(t, Play(seed, Tally{}, nil), name)
	}
}
