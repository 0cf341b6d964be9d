//! Finds which states are derived, and which lie above, below and against which.

use anml_kernel::deep;
use anml_kernel::parametric::{Member, Predicate};
use anml_syntax::Span;
use indexmap::IndexMap;

use super::lifter::{Derivation, Halt, Lifter, Lifting, Link, obstacle};
use super::stores::Picked;
use super::values::{Case, Cell, Datum, Scope, Slot};
use crate::typed::expressions::{Formula, FormulaId, Junction, Shape};

/// For each slot, this says at which places the state is in the set.
pub(super) type States = IndexMap<Slot, Predicate>;

/// The members of a `one-of` or a disjunction, each of which is some states.
type Alternatives = Vec<Case<Vec<Case<Cell>>>>;

/// The two sides of an instance of a rule that may have a bearing on the hierarchy.
struct Sides {
    is_iff: bool,
    left: FormulaId,
    right: FormulaId,
    bindings: Vec<Datum>,
}

impl Lifter<'_> {
    pub(super) fn read_hierarchy(&mut self) -> Lifting<()> {
        let mut implied: Vec<Link> = Vec::new();
        for body in self.rule_bodies(false) {
            for Case { scope, value: Sides { is_iff, left, right, bindings } } in self.sides(body)? {
                self.with_bindings(bindings, |this| match is_iff {
                    true => this.definition(&scope, left, right),
                    false => {
                        if let (Some(below), Some(parent)) =
                            (this.disjoined_states(left)?, this.single_state(right)?)
                        {
                            implied
                                .extend(this.within(&scope, below).into_iter().map(|it| link(it, &parent)));
                        }
                        Ok(())
                    }
                })?;
            }
        }
        // One about a derived state is only a condition.
        self.parents.extend(implied.into_iter().filter(|link| !self.derivations.contains_key(&link.to.slot)));
        Ok(())
    }

    fn sides(&mut self, id: FormulaId) -> Lifting<Vec<Case<Sides>>> {
        let (is_iff, left, right): (bool, FormulaId, FormulaId) = match self.theory.expressions[id].node {
            Formula::Quantified(Junction::All, ref binders, body) => {
                return self.cases_of_instances(binders, &mut |this| this.sides(body));
            }
            Formula::Iff(left, right) => (true, left, right),
            Formula::Implies(left, right) => (false, left, right),
            _ => return Ok(Vec::new()),
        };
        Ok(Case::sole(Sides { is_iff, left, right, bindings: self.bindings.clone() }))
    }

    /// Records how `left <-> right` derives some states, if it is the first such rule about them.
    fn definition(&mut self, scope: &Scope, left: FormulaId, right: FormulaId) -> Lifting<()> {
        let Some(state) = self.single_state(left)?.filter(|it| !self.derivations.contains_key(&it.slot))
        else {
            return Ok(());
        };
        let mut variables: Vec<Member> = state.members.clone();
        variables.sort_unstable();
        if scope.condition != Predicate::TRUE || variables != scope.variables {
            return self
                .refuse(self.theory.expressions[left].span, "is not derived once and alike for each member");
        }
        let exclusive: Option<Alternatives> = self.alternatives(right, Junction::One)?;
        let alternatives: Option<Vec<Case<Cell>>> = exclusive.clone().map(|it| self.flattened(it));
        let below: Vec<Case<Cell>> = match &alternatives {
            Some(cells) => cells.clone(),
            None => self.disjoined_states(right)?.unwrap_or_default(),
        };
        let links: Vec<Link> = self.within(scope, below).into_iter().map(|it| link(it, &state)).collect();
        self.parents.extend(links);
        // The rivals are a second copy, with variables of their own.
        if let Some((entered, rivals)) = exclusive.zip(self.alternatives(right, Junction::One)?) {
            self.set_against(scope, &entered, &rivals, self.theory.expressions[right].span)?;
        }
        let derivation = Derivation {
            variables: state.members,
            bindings: self.bindings.clone(),
            body: right,
            alternatives,
        };
        self.derivations.insert(state.slot, derivation);
        Ok(())
    }

    fn set_against(
        &mut self,
        scope: &Scope,
        entered: &Alternatives,
        rivals: &Alternatives,
        span: Span,
    ) -> Lifting<()> {
        for (position, one) in entered.iter().enumerate() {
            for (other_position, other) in rivals.iter().enumerate() {
                self.spend(one.value.len() * other.value.len(), span)?;
                let pairs = one.scope.variables.iter().zip(&other.scope.variables);
                let alike: Vec<Predicate> =
                    pairs.map(|(&it, &that)| self.predicates.same(it, that)).collect();
                let is_same: Predicate =
                    if position == other_position { self.predicates.all(alike) } else { Predicate::FALSE };
                for (from, to) in
                    one.value.iter().flat_map(|from| other.value.iter().map(move |to| (from, to)))
                {
                    let scopes: [&Scope; 5] = [scope, &one.scope, &other.scope, &from.scope, &to.scope];
                    let scope: Scope = scopes
                        .into_iter()
                        .fold(Scope::of(!is_same), |all, it| all.and(&mut self.predicates, it));
                    self.rivals.push(Link { scope, from: from.value.clone(), to: to.value.clone() });
                }
            }
        }
        Ok(())
    }

    /// The state that a formula is, if it is one whatever the sizes of groups.
    fn single_state(&mut self, id: FormulaId) -> Lifting<Option<Cell>> {
        let (theory, located) = (self.theory, &self.theory.expressions[id]);
        let Formula::Atom(family, ref arguments) = located.node else { return Ok(None) };
        let is_single: bool = match **arguments {
            [] => theory.symbols[family].is_single,
            _ => arguments
                .iter()
                .map(|&it| &theory.expressions[it].node)
                .all(|it| it.sort.shape == Shape::One && !it.varies),
        };
        match is_single.then(|| self.picked_or_sole(family, arguments, located.span)) {
            None | Some(Err(Halt::OutOfRange(_))) => Ok(None),
            Some(picked) => match picked? {
                Picked::Instance(mut cells) if cells.len() == 1 && cells[0].scope == Scope::WHOLE => {
                    Ok(Some(cells.remove(0).value))
                }
                _ => self.refuse(located.span, "is not the same state at every size"),
            },
        }
    }

    /// The states of a state, a bare family, or a disjunction of those.
    fn disjoined_states(&mut self, id: FormulaId) -> Lifting<Option<Vec<Case<Cell>>>> {
        let located = &self.theory.expressions[id];
        deep(|| match located.node {
            Formula::Atom(family, ref arguments) if arguments.is_empty() => {
                self.cells(family, located.span).map(Some)
            }
            Formula::Atom(..) => Ok(self.single_state(id)?.map(Case::sole)),
            _ => Ok(self.alternatives(id, Junction::Any)?.map(|it| self.flattened(it))),
        })
    }

    /// The parts of a `wanted` junction, if each is a disjunction of states.
    fn alternatives(&mut self, id: FormulaId, wanted: Junction) -> Lifting<Option<Alternatives>> {
        let located = &self.theory.expressions[id];
        let parts: Vec<Case<Option<Vec<Case<Cell>>>>> = match located.node {
            Formula::Junction(junction, ref operands) if junction == wanted => operands
                .iter()
                .map(|&it| Ok(Case { scope: Scope::WHOLE, value: self.disjoined_states(it)? }))
                .collect::<Lifting<_>>()?,
            Formula::Quantified(junction, ref binders, body) if junction == wanted => {
                self.instances(binders, &mut |this| this.disjoined_states(body))?
            }
            _ => return Ok(None),
        };
        // Where such a part has no instance, the others are sub-states after all.
        if parts.iter().any(|part| part.value.is_none() && part.scope.condition != Predicate::TRUE) {
            return self.refuse(located.span, "may name sub-states at some sizes and not at others");
        }
        Ok(parts.into_iter().map(|part| Some(Case { scope: part.scope, value: part.value? })).collect())
    }

    fn flattened(&mut self, alternatives: Alternatives) -> Vec<Case<Cell>> {
        alternatives.into_iter().flat_map(|it| self.within(&it.scope, it.value)).collect()
    }

    /// Adds the instances of a cell to a set.
    pub(super) fn include(&mut self, states: &mut States, scope: &Scope, cell: &Cell) {
        let is_here: Predicate = cell.is_at_places(&mut self.predicates);
        let added: Predicate = scope.some(&mut self.predicates, is_here);
        if added != Predicate::FALSE {
            let entry: &mut Predicate = states.entry(cell.slot.clone()).or_insert(Predicate::FALSE);
            *entry = self.predicates.any([*entry, added]);
        }
    }

    /// Returns the states that one of the `links` leads to from a set.
    pub(super) fn image(&mut self, states: &States, links: &[Link]) -> States {
        let mut image = States::new();
        for Link { scope, from, to } in links {
            if let Some(&has) = states.get(&from.slot) {
                let has = Scope::of(self.predicates.at(has, &from.members));
                let scope: Scope = scope.and(&mut self.predicates, &has);
                self.include(&mut image, &scope, to);
            }
        }
        image
    }

    pub(super) fn united(&mut self, mut states: States, others: &States) -> States {
        for (slot, &has) in others {
            let entry: &mut Predicate = states.entry(slot.clone()).or_insert(Predicate::FALSE);
            *entry = self.predicates.any([*entry, has]);
        }
        states
    }

    /// Returns the states that any number of the `links` lead to.
    pub(super) fn closure(&mut self, states: States, links: &[Link]) -> Lifting<States> {
        let (mut all, mut latest): (States, States) = (states.clone(), states);
        for _ in 0..=self.stores.len() {
            latest = self.image(&latest, links);
            if latest.is_empty() {
                return Ok(all);
            }
            all = self.united(all, &latest);
        }
        obstacle("some of its states lie below each other")
    }
}

fn link(Case { scope, value: from }: Case<Cell>, parent: &Cell) -> Link {
    Link { scope, from, to: parent.clone() }
}
