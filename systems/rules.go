package systems

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/sightline-engine/sightline/ecs"
	"github.com/sightline-engine/sightline/internal/bitset"
)

// Rule decides a sync group for one viewpoint and one entity. The group is on for a player if the rule holds from any of
// its viewpoints. Rules are values with no state, shared by all worlds of a game.
type Rule interface {
	// String describes the rule, for the inspector.
	String() string

	holds(l *look, slot uint32) bool
	// collect appends the slots for which the rule holds, perhaps more than once.
	collect(l *look, dst []uint32) []uint32
	// cost ranks how many entities collect has to visit.
	cost() cost
	walk(visit func(Rule))
}

type cost uint8

const (
	costNear cost = iota
	costTeam
	costAll
)

// look is what a rule is asked about.
type look struct {
	*Visibility
	player    PlayerID
	viewpoint ecs.Entity
	// wasOn holds the slots for which the group was on in the last tick.
	wasOn bitset.Set
}

func (l *look) entity(slot uint32) ecs.Entity {
	e, _ := l.world.Raw().EntityAt(slot)
	return e
}

// ends returns the positions of the viewpoint and of a slot, if both have one.
func (l *look) ends(slot uint32) (from, to Vec, ok bool) {
	if l.direct {
		from, located := l.space.positionNow(l.viewpoint)
		to, ok = l.space.positionNow(l.entity(slot))
		return from, to, ok && located
	}
	from, located := l.space.position(l.viewpoint.Index())
	to, ok = l.space.position(slot)
	return from, to, ok && located
}

// collectAll is collect for a rule that can only be asked about each entity in turn.
func collectAll(r Rule, l *look, dst []uint32) []uint32 {
	for slot := range uint32(l.world.Raw().Capacity()) {
		if _, alive := l.world.Raw().EntityAt(slot); alive && r.holds(l, slot) {
			dst = append(dst, slot)
		}
	}
	return dst
}

// Range is the rule that an entity is near the viewpoint.
type Range struct {
	radius, hysteresis float32
	flat               bool
}

// Within returns the rule that an entity is closer than radius.
func Within(radius float32) Range { return Range{radius: radius} }

// Hysteresis keeps the group on until the entity is margin farther than the radius, so that it does not flicker.
func (r Range) Hysteresis(margin float32) Range { return Range{r.radius, margin, r.flat} }

// Flat leaves the third axis out of the distance.
func (r Range) Flat() Range { return Range{r.radius, r.hysteresis, true} }

// String describes the rule.
func (r Range) String() string {
	text := "within " + strconv.FormatFloat(float64(r.radius), 'g', -1, 32)
	if r.hysteresis > 0 {
		text += " (+" + strconv.FormatFloat(float64(r.hysteresis), 'g', -1, 32) + " once on)"
	}
	return text
}

func (r Range) depth() float32 {
	if r.flat {
		return 0
	}
	return 1
}

func (r Range) holds(l *look, slot uint32) bool {
	from, to, ok := l.ends(slot)
	radius := r.radius
	if l.wasOn.Has(slot) {
		radius += r.hysteresis
	}
	return ok && r.square(to, from) < radius*radius
}

func (r Range) collect(l *look, dst []uint32) []uint32 {
	centre, ok := l.space.position(l.viewpoint.Index())
	if !ok {
		return dst
	}
	start := len(dst)
	if dst = l.space.within(dst, centre, r.radius+r.hysteresis, r.depth()); r.hysteresis == 0 {
		return dst
	}
	return keep(dst, start, func(slot uint32) bool { return l.wasOn.Has(slot) || r.holds(l, slot) })
}

func (r Range) cost() cost            { return costNear }
func (r Range) walk(visit func(Rule)) { visit(r) }

// keep filters slots from start on.
func keep(slots []uint32, start int, test func(uint32) bool) []uint32 {
	kept := slots[:start]
	for _, slot := range slots[start:] {
		if test(slot) {
			kept = append(kept, slot)
		}
	}
	return kept
}

// LineOfSight returns the rule that nothing is in the way. isClear is given the Visibility's context.
func LineOfSight(isClear func(context any, from, to Vec) bool) Rule { return &sight{isClear} }

type sight struct {
	isClear func(context any, from, to Vec) bool
}

func (r *sight) holds(l *look, slot uint32) bool {
	from, to, ok := l.ends(slot)
	return ok && r.isClear(l.context, from, to)
}

func (r *sight) String() string                         { return "line of sight" }
func (r *sight) collect(l *look, dst []uint32) []uint32 { return collectAll(r, l, dst) }
func (r *sight) cost() cost                             { return costAll }
func (r *sight) walk(visit func(Rule))                  { visit(r) }

// When returns the rule that a game's own test passes. The test is given the Visibility's context.
func When(test func(context any, player PlayerID, e ecs.Entity) bool) Rule { return &custom{test} }

type custom struct {
	test func(context any, player PlayerID, e ecs.Entity) bool
}

func (r *custom) holds(l *look, slot uint32) bool        { return r.test(l.context, l.player, l.entity(slot)) }
func (r *custom) String() string                         { return "the game's test" }
func (r *custom) collect(l *look, dst []uint32) []uint32 { return collectAll(r, l, dst) }
func (r *custom) cost() cost                             { return costAll }
func (r *custom) walk(visit func(Rule))                  { visit(r) }

// And returns the rule that all the rules hold from one viewpoint. The one that names the fewest entities goes first,
// and the rest are asked only about those.
func And(rules ...Rule) Rule {
	rules = slices.Clone(rules)
	slices.SortStableFunc(rules, func(a, b Rule) int { return int(a.cost()) - int(b.cost()) })
	return &combination{rules, true}
}

// Or returns the rule that any of the rules holds.
func Or(rules ...Rule) Rule { return &combination{slices.Clone(rules), false} }

type combination struct {
	rules []Rule
	all   bool
}

func (r *combination) String() string {
	parts, word := make([]string, len(r.rules)), " or "
	for i, rule := range r.rules {
		parts[i] = rule.String()
	}
	if r.all {
		word = " and "
	}
	return "(" + strings.Join(parts, word) + ")"
}

func (r *combination) holds(l *look, slot uint32) bool {
	for _, rule := range r.rules {
		if rule.holds(l, slot) != r.all {
			return !r.all
		}
	}
	return r.all
}

func (r *combination) collect(l *look, dst []uint32) []uint32 {
	start := len(dst)
	for i, rule := range r.rules {
		if r.all && i > 0 {
			dst = keep(dst, start, func(slot uint32) bool { return rule.holds(l, slot) })
		} else {
			dst = rule.collect(l, dst)
		}
	}
	return dst
}

func (r *combination) cost() (c cost) {
	for i, rule := range r.rules {
		if i == 0 || !r.all {
			c = max(c, rule.cost())
		}
	}
	return c
}

func (r *combination) walk(visit func(Rule)) {
	visit(r)
	for _, rule := range r.rules {
		rule.walk(visit)
	}
}

// RuleNeeds is what a rule asks of the world.
type RuleNeeds struct {
	// Positions says that it needs a Space, best suited to Radius if that is not 0.
	Positions bool
	Radius    float32
}

// Check adds what a rule needs, or says what is wrong with it.
func (n *RuleNeeds) Check(rule Rule) (err error) {
	rule.walk(func(r Rule) {
		switch r := r.(type) {
		case Range:
			if !(r.radius > 0 && r.hysteresis >= 0 && r.radius+r.hysteresis < 1e18) {
				err = errors.New("the rule " + r.String() + " needs a positive radius, and a margin that is not negative")
			}
			if n.Positions = true; n.Radius == 0 || r.radius < n.Radius {
				n.Radius = r.radius
			}
		case *sight:
			n.Positions = true
		case *combination:
			if len(r.rules) == 0 {
				err = errors.New("a rule made with And or Or needs at least one rule in it")
			}
		}
	})
	return err
}
