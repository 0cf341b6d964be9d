//! Makes a draft honest about `P :: Q`.

use anml_kernel::{Formula, Lemma, Model, Node, Program, ProgramNode, Rejection, Step, Terms, World};

use super::draft::Draft;
use super::{Round, Search};
use crate::budget::SearchResult;

/// How deep the proof of one inclusion may go into proving others.
const MAX_DEPTH: usize = 3;

#[derive(Clone, Copy)]
struct Inclusion {
    world: World,
    /// The inclusion itself, negated if the world denies it.
    formula: Formula,
    part: Program,
    whole: Program,
}

/// The instance `included, [whole]body ⊢ [part]body`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct BoxInstance {
    included: Formula,
    part: Program,
    whole: Program,
    body: Formula,
}

/// Returns an action that `program` can do in one step, and that does nothing more.
fn single_action(terms: &Terms, program: Program) -> Option<Program> {
    let mut pending: Vec<Program> = vec![program];
    while let Some(program) = pending.pop() {
        match terms.program_node(program) {
            ProgramNode::Action(_) => return Some(program),
            ProgramNode::Choice(options) => pending.extend(options),
            ProgramNode::Star(repeated) => pending.push(*repeated),
            _ => {}
        }
    }
    None
}

impl Search<'_> {
    fn inclusions(&self, draft: &Draft) -> Vec<Inclusion> {
        let inclusion = |(world, formula): (World, Formula)| match *self.derivation.terms.node(formula) {
            Node::Included(part, whole) => Some(Inclusion { world, formula, part, whole }),
            _ => None,
        };
        draft.all_commitments().filter_map(inclusion).collect()
    }

    /// Returns, for each inclusion, the successors by its part that its whole lacks.
    fn excesses(&mut self, model: &Model, inclusions: &[Inclusion]) -> SearchResult<Vec<Vec<World>>> {
        self.evaluate(model, |evaluator| {
            let excess = |inclusion: &Inclusion| -> Result<Vec<World>, Rejection> {
                let allowed: Vec<World> = evaluator.successors(inclusion.whole, inclusion.world)?;
                let mut excess: Vec<World> = evaluator.successors(inclusion.part, inclusion.world)?;
                excess.retain(|world| allowed.binary_search(world).is_err());
                Ok(excess)
            };
            inclusions.iter().map(excess).collect()
        })
    }

    /// Adds the edges that assumed inclusions call for, where one action will do.
    pub(super) fn include(&mut self, draft: &mut Draft) -> SearchResult<()> {
        let mut assumed: Vec<Inclusion> = self.inclusions(draft);
        assumed.retain(|inclusion| {
            !inclusion.formula.is_negated()
                && single_action(&self.derivation.terms, inclusion.whole).is_some()
        });
        while !assumed.is_empty() {
            let excesses: Vec<Vec<World>> = self.excesses(&draft.model, &assumed)?;
            if excesses.iter().all(Vec::is_empty) {
                break;
            }
            for (inclusion, excess) in assumed.iter().zip(excesses) {
                let edges = single_action(&self.derivation.terms, inclusion.whole)
                    .into_iter()
                    .flat_map(|action| excess.iter().map(move |&to| (action, to)));
                draft.model.worlds[inclusion.world as usize].edges.extend(edges);
            }
        }
        Ok(())
    }

    /// Adds facts about the inclusions of a draft that is no model. On the way it may find a
    /// model of all that the root is committed to.
    pub(super) fn refine_inclusions(
        &mut self,
        draft: &Draft,
        subformulas: &[Formula],
        depth: usize,
    ) -> SearchResult<Option<Model>> {
        let (denied, assumed): (Vec<Inclusion>, Vec<Inclusion>) =
            self.inclusions(draft).into_iter().partition(|inclusion| inclusion.formula.is_negated());
        let mut root_model: Option<Model> = None;
        let excesses: Vec<Vec<World>> = self.excesses(&draft.model, &denied)?;
        for (&inclusion, _) in
            denied.iter().zip(excesses).filter(|(_, excess)| excess.is_empty() && depth < MAX_DEPTH)
        {
            match self.prove_inclusion(inclusion, &draft.commitments[inclusion.world as usize], depth)? {
                Round::Clash(_) => return Ok(None),
                Round::Model(model) if inclusion.world == 0 => root_model = Some(model),
                _ => {}
            }
        }
        // The boxes of the problem come first, and then those that the worlds have come to hold.

        if !self.use_inclusions(&assumed, |_| subformulas) {
            self.use_inclusions(&assumed, |inclusion| &draft.commitments[inclusion.world as usize]);
        }
        Ok(root_model)
    }

    /// Adds `P :: Q, [Q]A ⊢ [P]A` for the bodies of the boxes among some formulas.
    fn use_inclusions<'f>(
        &mut self,
        assumed: &[Inclusion],
        formulas: impl Fn(&Inclusion) -> &'f [Formula],
    ) -> bool {
        let mut instances: Vec<BoxInstance> = Vec::new();
        for inclusion in assumed {
            for &formula in formulas(inclusion) {
                if let Node::Box(program, body) = *self.derivation.terms.node(formula)
                    && (program == inclusion.whole || !self.derivation.terms.is_primitive(inclusion.whole))
                {
                    instances.push(BoxInstance {
                        included: inclusion.formula,
                        part: inclusion.part,
                        whole: inclusion.whole,
                        body,
                    });
                }
            }
            instances.sort_unstable();
            instances.dedup();
        }

        let clause = |BoxInstance { included, part, whole, body }| {
            let clause: Vec<Formula> = vec![
                !included,
                self.derivation.terms.boxed(part, body),
                !self.derivation.terms.boxed(whole, body),
            ];
            (clause, self.derivation.add(Step::UseInclusion { part, whole, body }))
        };
        let clauses: Vec<(Vec<Formula>, Lemma)> = instances.into_iter().map(clause).collect();
        self.add_facts(clauses)
    }

    /// Asks for a world like this one with a successor that only the part has. If there is none,
    /// the inclusion follows there, and that becomes a fact.
    fn prove_inclusion(
        &mut self,
        Inclusion { formula, part, whole, .. }: Inclusion,
        commitments: &[Formula],
        depth: usize,
    ) -> SearchResult<Round> {
        let variable: u32 = self.variables;
        self.variables += 1;
        let set = self.derivation.terms.formula(Node::Variable(variable));
        let escape: [Formula; 2] =
            [self.derivation.terms.boxed(whole, set), !self.derivation.terms.boxed(part, set)];
        let asked: Vec<Formula> =
            commitments.iter().copied().filter(|&other| other != formula).chain(escape).collect();
        let facts = self.facts.len();
        let answer: Round = self.refine(&asked, depth + 1)?;
        // What was learnt about the set variable is of no further use.
        self.facts.truncate(facts);
        if let Round::Clash(clash) = &answer {
            let clause: Vec<Formula> = clash
                .formulas
                .iter()
                .filter(|literal| !escape.contains(literal))
                .chain([&formula])
                .map(|&literal| !literal)
                .collect();
            let lemma =
                self.derivation.add(Step::ProveInclusion { part, whole, variable, premise: clash.lemma });
            self.add_facts(vec![(clause, lemma)]);
        }
        Ok(answer)
    }
}
