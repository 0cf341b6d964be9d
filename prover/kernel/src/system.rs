//! Transition systems: guarded moves over bits. Rules, `reply` rules and agent blocks all come to this.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::rejection::{Evaluated, Question, Rejection};
use crate::structure::Term;
use crate::terms::{Formula, Node, Program, ProgramNode, Terms};
use crate::verdict::Law;

/// Wherever `state`, a formula over bits, holds, `formula` is in force.
#[derive(Clone, Copy, Debug)]
pub struct Meaning {
    pub state: Formula,
    pub formula: Formula,
}

impl Question {
    /// Returns the formulas that hold together in some model just if the answer is no.
    pub fn denial(&self, meanings: &[Meaning]) -> Vec<Formula> {
        self.meanings.iter().map(|&at| meanings[at].formula).chain([!self.conclusion]).collect()
    }
}

/// The bit takes the value that the formula has before the move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Write {
    pub bit: Formula,
    pub value: Formula,
}

#[derive(Clone, Debug)]
pub struct Branch {
    pub guard: Formula,
    pub writes: Vec<Write>,
}

/// A move is possible wherever `guard` holds. It makes its writes, and then, of each choice in turn, those of
/// any one branch whose guard holds, if there is one. All of them read the state before the move.
#[derive(Clone, Debug)]
pub struct Move {
    pub action: Program,
    pub guard: Formula,
    pub writes: Vec<Write>,
    pub choices: Vec<Vec<Branch>>,
}

/// A move that may write some bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Writer {
    pub move_id: u32,
    /// There is none if a choice decides it.
    pub value: Option<Formula>,
}

/// What a [`System`] is made from.
#[derive(Clone, Debug)]
pub struct Definition {
    /// Each is an atom or a `done`.
    pub bits: Vec<Formula>,
    /// A run may start wherever this holds, for some values of those of its atoms that are no bits.
    pub initial: Formula,
    /// The laws that `initial` stands for.
    pub laws: BTreeSet<Law>,
    /// No move writes these bits, and they start only with values that they have in a model of the theory.
    pub constrained: Vec<Formula>,
    pub moves: Vec<Move>,
    pub meanings: Vec<Meaning>,
    /// A view leads round the reachable states that agree on its bits, so `[view*]A` is knowledge.
    pub views: FxHashMap<Program, Vec<Formula>>,
}

#[derive(Debug)]
pub struct System {
    /// Its meanings end with two for each constrained bit: that it holds, and that it does not.
    pub(crate) definition: Definition,
    /// The position of each bit, by the index of its formula.
    positions: Vec<Option<u32>>,
    /// `initial` is a conjunction of `restriction` and of literals that fix all the bits but the open ones.
    pub(crate) restriction: Formula,
    open: Vec<Formula>,
    pub(crate) start: Box<[u64]>,
    writers: Vec<Vec<Writer>>,
    /// Each action has its moves, and `step` has them all.
    labelled: FxHashMap<Program, Vec<u32>>,
}

pub(crate) const NOT_A_STATE: Rejection =
    Rejection::Malformed("a formula about a system has something other than its bits");

impl Write {
    /// The write that makes `literal` true.
    pub fn of(literal: Formula) -> Self {
        Self { bit: literal.unsigned(), value: Formula::TRUE.negated_if(literal.is_negated()) }
    }

    /// The literal that it makes true, if that is the same in every state.
    pub fn literal(self) -> Option<Formula> {
        (self.value.unsigned() == Formula::TRUE).then(|| self.bit.negated_if(self.value.is_negated()))
    }
}

impl Definition {
    /// A system that starts with no bit set, and has no meanings and no views.
    pub fn plain(terms: &mut Terms, bits: Vec<Formula>, moves: Vec<Move>) -> Self {
        let (laws, constrained, meanings, views) = Default::default();
        let initial: Formula = terms.all(bits.iter().map(|&bit| !bit));
        Self { bits, initial, laws, constrained, moves, meanings, views }
    }
}

impl System {
    pub fn new(terms: &mut Terms, mut definition: Definition) -> Result<Self, Rejection> {
        let Definition { bits, constrained, meanings, .. } = &mut definition;
        let mut positions: Vec<Option<u32>> =
            vec![None; bits.iter().max().map_or(0, |last| last.index() + 1)];
        for (position, &bit) in (0..).zip(&*bits) {
            let is_atom = !bit.is_negated() && matches!(terms.node(bit), Node::Atom(_) | Node::Done(_));
            if !is_atom || positions[bit.index()].replace(position).is_some() {
                return Err(Rejection::Malformed("the bits of a system are distinct atoms"));
            }
        }
        let literals = constrained.iter().flat_map(|&bit| [bit, !bit]);
        meanings.extend(literals.map(|literal| Meaning { state: literal, formula: literal }));
        let mut system = Self {
            start: vec![0; bits.len().div_ceil(64)].into(),
            writers: vec![Vec::new(); bits.len()],
            restriction: Formula::TRUE,
            open: Vec::new(),
            labelled: FxHashMap::default(),

            positions,
            definition,
        };
        system.index_moves(terms)?;
        system.split_initial(terms);
        system.validate(terms).map(|()| system)
    }

    fn index_moves(&mut self, terms: &mut Terms) -> Evaluated<()> {
        let moves: &[Move] = &self.definition.moves;
        self.labelled.insert(terms.program(ProgramNode::Step), (0..moves.len() as u32).collect());
        for (move_id, Move { action, writes, choices, .. }) in (0..).zip(moves) {
            self.labelled.entry(*action).or_default().push(move_id);
            let chosen =
                choices.iter().flatten().flat_map(|branch| &branch.writes).map(|write| (write.bit, None));
            for (bit, value) in writes.iter().map(|write| (write.bit, Some(write.value))).chain(chosen) {
                let position: usize = self.position(bit).ok_or(NOT_A_STATE)?;
                let earlier = self.writers[position].pop_if(|last| last.move_id == move_id);
                if earlier.is_some() && value.is_some() {
                    return Err(Rejection::Malformed("a move writes a bit twice"));
                }
                self.writers[position].push(Writer { move_id, value });
            }
        }
        Ok(())
    }

    fn split_initial(&mut self, terms: &mut Terms) {
        let mut is_fixed: Vec<bool> = vec![false; self.definition.bits.len()];
        let mut others: Vec<Formula> = Vec::new();
        let initial: Formula = self.initial();
        for part in terms.conjuncts(initial).unwrap_or_else(|| vec![initial]) {
            match self.position(part.unsigned()).filter(|&position| !is_fixed[position]) {
                Some(position) => {
                    is_fixed[position] = true;
                    set_bit(&mut self.start, position, !part.is_negated());
                }
                None => others.push(part),
            }
        }
        self.restriction = terms.all(others);
        self.open = self.bits().iter().zip(is_fixed).filter(|entry| !entry.1).map(|entry| *entry.0).collect();
    }

    fn validate(&self, terms: &Terms) -> Evaluated<()> {
        let Definition { moves, meanings, constrained, views, initial, .. } = &self.definition;
        let branches = || moves.iter().flat_map(|whole| whole.choices.iter().flatten());
        let writes = moves.iter().flat_map(|whole| &whole.writes).chain(branches().flat_map(|it| &it.writes));
        let read = (moves.iter().map(|whole| whole.guard).chain(branches().map(|branch| branch.guard)))
            .chain(writes.map(|write| write.value).filter(|value| value.unsigned() != Formula::TRUE))
            .chain(meanings.iter().map(|meaning| meaning.state))
            .chain(views.values().flatten().copied());
        let writes_once = |branch: &Branch| {
            branch.writes.iter().map(|write| write.bit).collect::<FxHashSet<_>>().len() == branch.writes.len()
        };
        let is_action = |program: Program| terms.as_action(program).is_some();
        self.bits_of(terms, read)?;
        let is_proper = terms.is_plain(*initial)
            && moves.iter().all(|whole| is_action(whole.action) && !views.contains_key(&whole.action))
            && branches().all(writes_once)
            && views.iter().all(|(&view, seen)| is_action(view) && seen.iter().all(|&bit| self.has_bit(bit)))
            && constrained.iter().all(|&bit| self.writers(bit).is_ok_and(<[Writer]>::is_empty));
        if is_proper { Ok(()) } else { Err(Rejection::Malformed("the system is not well formed")) }
    }

    /// Returns the bits that some formulas read. They must read nothing else, and have no modality.
    pub fn bits_of(
        &self,
        terms: &Terms,
        formulas: impl IntoIterator<Item = Formula>,
    ) -> Result<Vec<Formula>, Rejection> {
        let is_leaf = |term: &Term| {
            term.formula().is_none_or(|part| !matches!(terms.node(part), Node::True | Node::And(_)))
        };
        let leaves = terms.operands(formulas).into_iter().filter(is_leaf);
        leaves.map(|leaf| leaf.formula().filter(|&bit| self.has_bit(bit)).ok_or(NOT_A_STATE)).collect()
    }

    pub fn definition(&self) -> &Definition {
        &self.definition
    }

    pub fn bits(&self) -> &[Formula] {
        &self.definition.bits
    }

    pub fn moves(&self) -> &[Move] {
        &self.definition.moves
    }

    pub fn meanings(&self) -> &[Meaning] {
        &self.definition.meanings
    }

    /// The number of meanings that are not about constrained bits.
    pub(crate) fn meaning_count(&self) -> usize {
        self.meanings().len() - 2 * self.definition.constrained.len()
    }

    pub fn initial(&self) -> Formula {
        self.definition.initial
    }

    /// Returns the bits that may differ from one first state to another.
    pub fn open_bits(&self) -> &[Formula] {
        &self.open
    }

    pub fn has_one_start(&self) -> bool {
        self.open.is_empty() && self.restriction == Formula::TRUE && self.definition.constrained.is_empty()
    }

    /// Returns the state that is as at first, with just those of the open bits set that are `holding`.
    pub fn start(&self, holding: impl Fn(Formula) -> bool) -> Box<[u64]> {
        let mut state: Box<[u64]> = self.start.clone();
        self.open.iter().for_each(|&bit| self.set(&mut state, bit, holding(bit)));
        state
    }

    pub fn is_view(&self, program: Program) -> bool {
        self.definition.views.contains_key(&program)
    }

    /// Returns the moves of an action, or all of them for `step`.
    pub fn labelled(&self, primitive: Program) -> &[u32] {
        self.labelled.get(&primitive).map_or(&[], Vec::as_slice)
    }

    /// Returns the moves that may write a bit, in order.
    pub fn writers(&self, bit: Formula) -> Result<&[Writer], Rejection> {
        Ok(&self.writers[self.position(bit).ok_or(NOT_A_STATE)?])
    }

    /// Returns the value of a bit after a move, as a formula about the state before, unless a choice decides it.
    pub fn value_after(&self, move_id: u32, bit: Formula) -> Result<Option<Formula>, Rejection> {
        let writers: &[Writer] = self.writers(bit)?;
        Ok(writers.binary_search_by_key(&move_id, |it| it.move_id).map_or(Some(bit), |at| writers[at].value))
    }

    /// A state has the bits in this order, 64 to a word.
    #[inline]
    pub fn position(&self, bit: Formula) -> Option<usize> {
        Some((*self.positions.get(bit.index())?)? as usize)
    }

    pub fn has_bit(&self, bit: Formula) -> bool {
        self.position(bit).is_some()
    }

    /// Returns `None` for a formula that is no bit.
    #[inline]
    pub fn get(&self, state: &[u64], bit: Formula) -> Option<bool> {
        self.position(bit).map(|position| state[position / 64] >> (position % 64) & 1 == 1)
    }

    #[inline]
    pub fn set(&self, state: &mut [u64], bit: Formula, value: bool) {
        self.position(bit).into_iter().for_each(|position| set_bit(state, position, value));
    }
}

#[inline]
fn set_bit(state: &mut [u64], position: usize, value: bool) {
    let word: &mut u64 = &mut state[position / 64];
    *word = *word & !(1 << (position % 64)) | u64::from(value) << (position % 64);
}
