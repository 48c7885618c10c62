package systems

import (
	"errors"
	"iter"
	"reflect"
	"slices"

	"github.com/sightline-engine/sightline/components"
	"github.com/sightline-engine/sightline/ecs"
)

// PlayerID names a player or the server.
type PlayerID = components.PlayerID

// StructureHooks are told of changes to owners and links, once those are complete. Each must be set.
type StructureHooks struct {
	OwnerChanged      func(e ecs.Entity, old PlayerID)
	ParentChanged     func(e, old ecs.Entity)
	ControlledChanged func(controller, old ecs.Entity)
}

// Ownership keeps the parent and possession links of the server's world, and derives every Owner from them. Its methods
// are legal inside a query: links and owners change at once, and components are added and removed when the query ends.
type Ownership struct {
	world *ecs.World
	hooks StructureHooks
	input ecs.ID

	owner      *ecs.Map[components.Owner]
	parent     *ecs.Map[components.Parent]
	controller *ecs.Map[components.Controller]
	possessed  *ecs.Map[components.Possessed]

	// By entity index. Only entities with links have a node.
	nodes  []*node
	owners []PlayerID

	estates [256]estate
}

type node struct {
	parent, firstChild, next, previous ecs.Entity
	// partner is a controller's pawn, or a pawn's controller.
	partner      ecs.Entity
	isController bool
	rank         uint32
}

// estate is what one player has.
type estate struct {
	// transfers lists a slot for each time that the player has gained or lost it since Visibility last looked.
	transfers   []uint32
	controllers []ecs.Entity
}

// NewOwnership takes charge of the links of a world that has no entities yet. Possessed pawns get the input component.
func NewOwnership(w *ecs.World, input ecs.ID, hooks StructureHooks) *Ownership {
	w.Universal(ecs.ComponentID[components.Owner](w))
	return &Ownership{
		world: w, hooks: hooks, input: input,
		owner: ecs.Protect[components.Owner](w), parent: ecs.Protect[components.Parent](w),
		controller: ecs.Protect[components.Controller](w), possessed: ecs.Protect[components.Possessed](w),
	}
}

// links returns a copy of e's node.
func (o *Ownership) links(e ecs.Entity) node {
	if n := at(o.nodes, e.Index()); n != nil && o.world.Alive(e) {
		return *n
	}
	return node{}
}

func (o *Ownership) node(e ecs.Entity) *node {
	n := reach(&o.nodes, e.Index())
	if *n == nil {
		*n = new(node)
	}
	return *n
}

// Owner returns who owns the living entity with this index.
func (o *Ownership) Owner(index uint32) PlayerID { return at(o.owners, index) }

// Parent returns e's parent, or zero.
func (o *Ownership) Parent(e ecs.Entity) ecs.Entity { return o.links(e).parent }

// Pawn returns the entity that a controller possesses, or zero.
func (o *Ownership) Pawn(controller ecs.Entity) ecs.Entity {
	if n := o.links(controller); n.isController {
		return n.partner
	}
	return ecs.Entity{}
}

// Controller returns the entity that possesses a pawn, or zero.
func (o *Ownership) Controller(pawn ecs.Entity) ecs.Entity {
	if n := o.links(pawn); !n.isController {
		return n.partner
	}
	return ecs.Entity{}
}

// Controllers returns a player's controllers, oldest first. The list is not changed later, and must not be.
func (o *Ownership) Controllers(player PlayerID) []ecs.Entity { return o.estates[player].controllers }

// Children yields e's children, newest first. The loop may destroy or move the child that it is given.
func (o *Ownership) Children(e ecs.Entity) iter.Seq[ecs.Entity] {
	return func(yield func(ecs.Entity) bool) {
		for child := o.links(e).firstChild; o.Parent(child) == e && !child.IsZero(); {
			next := o.links(child).next
			if !yield(child) {
				return
			}
			child = next
		}
	}
}

// MakeController makes a new entity a controller for good.
func (o *Ownership) MakeController(e ecs.Entity, player PlayerID) {
	o.node(e).isController = true
	if player != components.ServerPlayerID {
		if older := o.estates[player].controllers; len(older) > 0 {
			o.node(e).rank = o.links(older[len(older)-1]).rank + 1
		}
		o.estates[player].controllers = append(slices.Clip(o.estates[player].controllers), e)
	}
	o.showLinks(e)
	o.assign(e, player)
}

// Possess gives a pawn to a controller, which lets go of its last one, and takes it from its last controller.
func (o *Ownership) Possess(controller, pawn ecs.Entity) error {
	switch {
	case !o.links(controller).isController:
		return errors.New("cannot possess: " + controller.String() + " is not a living controller")
	case !o.world.Alive(pawn):
		return errors.New("cannot possess " + pawn.String() + ": it is not alive")
	case o.links(pawn).isController:
		return errors.New("cannot possess " + pawn.String() + ": it is a controller")
	}
	o.pair(controller, pawn)
	return nil
}

// Release makes a controller let go of its pawn, if it has one.
func (o *Ownership) Release(controller ecs.Entity) {
	if o.links(controller).isController {
		o.pair(controller, ecs.Entity{})
	}
}

func (o *Ownership) pair(controller, pawn ecs.Entity) {
	oldPawn, oldController := o.Pawn(controller), o.Controller(pawn)
	if oldPawn == pawn {
		return
	}
	for _, e := range [...]ecs.Entity{oldPawn, oldController} {
		if !e.IsZero() {
			o.node(e).partner = ecs.Entity{}
		}
	}
	if o.node(controller).partner = pawn; !pawn.IsZero() {
		o.node(pawn).partner = controller
		o.clearInput(pawn)
	}
	changes := o.derive(o.derive(nil, oldPawn), pawn)
	for _, e := range [...]ecs.Entity{oldPawn, oldController, controller, pawn} {
		o.showLinks(e)
	}
	o.tell(oldController, func() { o.hooks.ControlledChanged(oldController, pawn) })
	o.tell(controller, func() { o.hooks.ControlledChanged(controller, oldPawn) })
	o.tellOwners(changes)
}

// SetParent moves e and its subtree under parent, or to the top if that is zero.
func (o *Ownership) SetParent(e, parent ecs.Entity) error {
	if !o.world.Alive(e) || !parent.IsZero() && !o.world.Alive(parent) {
		return errors.New("cannot make " + parent.String() + " the parent of " + e.String() + ": both must be alive")
	}
	// A leaf cannot be an ancestor, which keeps building a long chain linear.
	for up := parent; !up.IsZero(); up = o.Parent(up) {
		if up == e {
			return errors.New("cannot make " + parent.String() + " the parent of " + e.String() + ": that would be a cycle")
		}
		if o.links(e).firstChild.IsZero() {
			break
		}
	}
	old := o.Parent(e)
	if old == parent {
		return nil
	}
	if o.unlink(e); !parent.IsZero() {
		n, p := o.node(e), o.node(parent)
		if n.parent, n.next = parent, p.firstChild; !n.next.IsZero() {
			o.node(n.next).previous = e
		}
		p.firstChild = e
	}
	changes := o.derive(nil, e)
	o.showLinks(e)
	o.tell(e, func() { o.hooks.ParentChanged(e, old) })
	o.tellOwners(changes)
	return nil
}

func (o *Ownership) unlink(e ecs.Entity) {
	n := o.node(e)
	if !n.next.IsZero() {
		o.node(n.next).previous = n.previous
	}
	if !n.previous.IsZero() {
		o.node(n.previous).next = n.next
	} else if !n.parent.IsZero() {
		o.node(n.parent).firstChild = n.next
	}
	n.parent, n.next, n.previous = ecs.Entity{}, ecs.Entity{}, ecs.Entity{}
}

type ownerChange struct {
	entity ecs.Entity
	old    PlayerID
}

// derive brings the owners of a subtree in line with its links, and appends those that changed.
func (o *Ownership) derive(changes []ownerChange, root ecs.Entity) []ownerChange {
	n := o.links(root)
	source := n.parent
	if source.IsZero() {
		source = n.partner
	}
	player := o.Owner(source.Index())
	if root.IsZero() || n.isController || player == o.Owner(root.Index()) {
		return changes
	}
	next := len(changes)
	for changes = append(changes, ownerChange{root, o.Owner(root.Index())}); next < len(changes); next++ {
		o.assign(changes[next].entity, player)
		for child := range o.Children(changes[next].entity) {
			if !o.links(child).isController {
				changes = append(changes, ownerChange{child, o.Owner(child.Index())})
			}
		}
	}
	return changes
}

func (o *Ownership) assign(e ecs.Entity, player PlayerID) {
	owner := reach(&o.owners, e.Index())
	for _, party := range [...]PlayerID{*owner, player} {
		if party != components.ServerPlayerID {
			o.estates[party].transfers = append(o.estates[party].transfers, e.Index())
		}
	}
	*owner = player
	*o.owner.Get(e) = components.OwnedBy(player)
}

// tell runs fn when no query is open, unless e has gone by then.
func (o *Ownership) tell(e ecs.Entity, fn func()) {
	if !e.IsZero() {
		o.world.Defer(func() {
			if o.world.Alive(e) {
				fn()
			}
		})
	}
}

func (o *Ownership) tellOwners(changes []ownerChange) {
	if len(changes) == 0 {
		return
	}
	o.world.Defer(func() {
		for _, c := range changes {
			if o.world.Alive(c.entity) {
				o.hooks.OwnerChanged(c.entity, c.old)
			}
		}
	})
}

// showLinks makes e's components say what its node does.
func (o *Ownership) showLinks(e ecs.Entity) {
	o.tell(e, func() {
		n := o.links(e)
		isPawn, wasPawn := !n.isController && !n.partner.IsZero(), o.possessed.Has(e)
		show(o.parent, e, !n.parent.IsZero(), components.ChildOf(n.parent))
		show(o.controller, e, n.isController, components.Controlling(n.partner, n.rank))
		show(o.possessed, e, isPawn, components.PossessedBy(n.partner))
		if isPawn {
			o.world.Raw().Add(e, o.input)
		} else if wasPawn {
			o.world.Raw().Remove(e, o.input)
		}
	})
}

// clearInput makes sure that a pawn does not act on its last controller's input.
func (o *Ownership) clearInput(pawn ecs.Entity) {
	if p := o.world.Raw().Get(pawn, o.input); p != nil {
		reflect.NewAt(o.world.TypeOf(o.input), p).Elem().SetZero()
	}
}

func show[T any](m *ecs.Map[T], e ecs.Entity, present bool, value T) {
	if present {
		m.Set(e, &value)
	} else if m.Has(e) {
		m.Remove(e)
	}
}

// Destroying takes the subtree of an entity that is being destroyed with it, leaves first. Call Forget afterwards.
func (o *Ownership) Destroying(e ecs.Entity) {
	// An observer may give a dying entity new children, so go on until it has none.
	for !o.links(e).firstChild.IsZero() {
		subtree := slices.Collect(o.Children(e))
		for i := 0; i < len(subtree); i++ {
			subtree = slices.AppendSeq(subtree, o.Children(subtree[i]))
		}
		for _, d := range slices.Backward(subtree) {
			if o.world.Alive(d) {
				o.world.RemoveEntity(d)
			}
			if o.world.Alive(d) { // it was already being destroyed, further up the stack
				o.unlink(d)
			}
		}
	}
}

// Forget drops the links of an entity that is being destroyed.
func (o *Ownership) Forget(e ecs.Entity) {
	n, player := o.links(e), o.Owner(e.Index())
	if player != components.ServerPlayerID {
		o.assign(e, components.ServerPlayerID)
	}
	if at(o.nodes, e.Index()) == nil {
		return
	}
	o.unlink(e)
	o.nodes[e.Index()] = nil
	if n.isController {
		estate := &o.estates[player]
		estate.controllers = slices.DeleteFunc(slices.Clone(estate.controllers), func(c ecs.Entity) bool { return c == e })
	}
	if n.partner.IsZero() {
		return
	}
	o.node(n.partner).partner = ecs.Entity{}
	changes := o.derive(nil, n.partner)
	if o.showLinks(n.partner); !n.isController {
		o.tell(n.partner, func() { o.hooks.ControlledChanged(n.partner, e) })
	}
	o.tellOwners(changes)
}

// RemovePlayer destroys a player's controllers and the pawns that they possess.
func (o *Ownership) RemovePlayer(player PlayerID) {
	for len(o.estates[player].controllers) > 0 {
		controller := o.estates[player].controllers[0]
		for _, e := range [...]ecs.Entity{o.Pawn(controller), controller} {
			if o.world.Alive(e) {
				o.world.RemoveEntity(e)
			}
		}
		if o.world.Alive(controller) { // it is being destroyed further up the stack
			o.estates[player].controllers = o.estates[player].controllers[1:]
		}
	}
}
