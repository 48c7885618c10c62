package scale

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sightline-engine/sightline"
	"github.com/sightline-engine/sightline/ecs"
	"github.com/sightline-engine/sightline/gametest"
)

// Purse changes now and then, partly for its owner alone.
type Purse struct {
	Rank  uint8
	Coins int32 `sync:"owner"`
}

// While it meters, the server codes everything for each player by itself. So this compares every way in which players
// share rows, sections, records and the starts of packets with the plain way.
func TestSharingChangesNoByte(t *testing.T) {
	play := func(seed uint64, metering bool) (digests []uint64) {
		random, game := rand.New(rand.NewPCG(seed, 0)), newGame(sightline.NoByteBudget)
		sightline.Replicate[Purse](game)
		if game.SendEvery = 1 + int(seed/8%2); seed&1 != 0 {
			game.OffUntilOn(sightline.SyncGroup1)
		}
		c := startCrowd(t, game, gametest.Options{})
		c.Server.Tap().SetMetering(metering)
		c.addWalkers([]int{20, 300}[seed>>1&1], Purse{})
		c.addWalkers(10, Purse{}, Secret{7, "seven"})
		var sums []func() uint64
		for i := range 8 {
			client := c.Join()
			if seed&4 != 0 {
				client.SetLink(gametest.BothWays, delayed(40*(i%2), 0.03*float64(i%3)))
			}
			require.NoError(t, c.Server.Possess(c.Server.AddController(client.Player), c.walkers[i]))
			sums = append(sums, digest(t, client))
		}
		for range 100 {
			c.Tick()
			anyone := func() int { return 8 + random.IntN(len(c.walkers)-8) }
			ecs.Get[Purse](c.Server, c.walkers[anyone()]).Rank++
			ecs.Get[Purse](c.Server, c.walkers[random.IntN(16)]).Coins += random.Int32N(100)
			switch i := anyone(); random.IntN(12) {
			case 0:
				c.Server.RemoveEntity(c.walkers[i])
				c.walkers[i] = c.Server.AddEntity(Walker{}, Purse{Rank: uint8(random.IntN(2))})
				c.move(c.walkers[i])
			case 1:
				for range 8 { // short records, of which each player has another as the first of its shape
					e, client := c.Server.AddEntity(Purse{Rank: uint8(random.IntN(3))}), c.Clients()[random.IntN(8)]
					require.NoError(t, c.Server.ToggleSyncGroup(client.Player, e, sightline.SyncGroup1, seed&1 != 0))
				}
			case 2:
				require.NoError(t, c.Server.ToggleSyncGroup(c.Clients()[0].Player, c.walkers[i], sightline.SyncGroup1, i%2 == 0))
			}
		}
		c.converge()
		for _, sum := range sums {
			digests = append(digests, sum())
		}
		return digests
	}
	for seed := range uint64(16) {
		assert.Equal(t, play(seed, true), play(seed, false), "seed %d", seed)
	}
}

func TestALargeFirstStateIsSpreadOverTicksButChangesAreNot(t *testing.T) {
	c := startCrowd(t, newGame(sightline.NoByteBudget), gametest.Options{})
	c.addRocks(9000)
	c.addWalkers(50)
	client := c.Join()
	count := func() (n int) {
		for range ecs.Query1[Rock](client) {
			n++
		}
		return n
	}
	require.Less(t, count(), 9000)
	for had := count(); had < 9000; had = count() {
		c.Tick()
		require.InDelta(t, had+1100, count(), 1099, "a tick brings some, and no more than its share")
	}
	c.Ticks(10)
	c.addRocks(3000)
	c.Ticks(2)
	assert.Equal(t, 12_000, count())
	assert.Equal(t, 50, c.check(client))
}

// Frames point into memory that all players share, which one that has stopped answering must not hold on to for long.
func TestAnOutageLongerThanTheHistoryLeavesAPlayersFramesWhole(t *testing.T) {
	c := startCrowd(t, newGame(sightline.NoByteBudget), gametest.Options{})
	c.addWalkers(200)
	unlucky, other := c.Join(), c.Join()
	c.Ticks(10)
	unlucky.SetLink(gametest.BothWays, delayed(0, 1))
	for range 100 {
		c.addRocks(3)
		c.Tick()
	}
	unlucky.SetLink(gametest.BothWays, delayed(0, 0))
	c.Ticks(60)
	for _, client := range []*gametest.Client{unlucky, other} {
		rocks := 0
		for range ecs.Query1[Rock](client) {
			rocks++
		}
		assert.Equal(t, 300, rocks)
		assert.Equal(t, 200, c.check(client))
	}
}
