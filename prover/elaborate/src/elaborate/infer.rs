//! Declares the names of a lone formula by their positions in it.

use std::rc::Rc;

use anml_syntax::Span;
use anml_syntax::tree::{Expr, ExprId, Name};

use super::Elaborator;
use super::data::Member;
use super::names::{Builtin, Family, Meaning, Position, Thing};
use super::words::Word;

impl Elaborator<'_> {
    pub(super) fn infer(&mut self, name: &Name, position: Position, arity: usize) {
        let Meaning { thing, is_action, builtin } =
            self.names.meaning(name.span.file, &name.text).unwrap_or_default();
        let has_runs: bool = self.protocol_place.is_some() || self.has_blocks();
        let is_built_in = |is_program: bool| match builtin {
            Some(Builtin::Null | Builtin::Abort) => is_program,
            Some(
                Builtin::NoneOf | Builtin::Done | Builtin::Halts | Builtin::Precondition | Builtin::Effect,
            ) => !is_program && arity > 0,
            Some(Builtin::Sender | Builtin::Receiver) => position == Position::Data && arity > 0,
            Some(Builtin::Step) => is_program && has_runs,
            Some(Builtin::Agent(Word::Stop | Word::Skip | Word::Illegal)) => has_runs,
            Some(Builtin::Agent(_)) => !is_program && has_runs,
            Some(Builtin::Start) if self.has_blocks() => true,
            // Without a protocol, `start` is as good a name for an atom as any.
            Some(_) => !is_program && (arity > 0 || has_runs),
            None => false,
        };
        // A clash of sorts leaves the name as it was, and is reported where the name is used.
        match (position, thing) {
            // So `[accept]p` means what it seems to, whatever messages the theory has.
            (Position::Program, _)
                if (!is_action || arity == 0 && self.signature(&name.text, 0).is_none())
                    && !is_built_in(true) =>
            {
                let is_new: bool =
                    self.names.declare_action(name).is_ok() && self.plain_actions.insert(name.text.clone());
                self.session.actions.extend(is_new.then(|| name.text.to_string()));
            }
            (Position::Data, None) if arity == 0 => drop(self.declare_agent(name)),
            (Position::Formula | Position::Unknown, None) if !is_built_in(false) => {
                self.inferred_families.push(self.families.len());
                self.names.declare(name, Thing::Family(self.families.len())).ok();
                self.families.push(Family {
                    name: name.text.clone(),
                    is_state: self.session.is_in_rule,
                    domains: vec![Rc::default(); arity],
                    is_single: false,
                });
            }
            (Position::Formula, Some(Thing::Family(family)))
                if self.families[family].domains.is_empty() && self.inferred_families.contains(&family) =>
            {
                self.families[family].domains = vec![Rc::default(); arity];
            }
            _ => {}
        }
    }

    /// Notes a number, or declares `c[3]` as the agent `c3`.
    pub(super) fn infer_numbered(&mut self, id: ExprId) {
        match self.tree.expr(id) {
            Expr::Name(_, arguments) => {
                let numbers = arguments.iter().filter_map(|&argument| match *self.tree.expr(argument) {
                    Expr::Number(number) => Some(Member::Number(number)),
                    _ => None,
                });
                self.inferred_numbers.extend(numbers);
            }
            Expr::Numbered(stem, index) => {
                if let Expr::Number(number) = self.tree.expr(*index) {
                    drop(self.declare_agent(&Name {
                        text: format!("{}{number}", stem.text).into(),
                        span: stem.span,
                    }));
                }
            }
            _ => {}
        }
    }

    /// Each inferred family ranges over the agents and numbers that are named, and one more agent,
    /// so that `p(i)` does not follow from the bare `p`.
    pub(super) fn close_inferred_families(&mut self, span: Span) {
        if self.inferred_families.iter().all(|&family| self.families[family].domains.is_empty()) {
            return;
        }
        let spellings = (1..)
            .map(|attempt: u32| if attempt == 1 { "other".to_owned() } else { format!("other{attempt}") });
        let unused: Option<String> =
            spellings.into_iter().find(|spelling| self.names.thing(spelling).is_none());
        drop(self.declare_agent(&Name { text: unused.unwrap_or_default().into(), span }));
        let agents = (0..self.agents.len()).map(Member::Agent);
        let domain: Rc<[Member]> = agents.chain(self.inferred_numbers.iter().copied()).collect();
        for &family in &self.inferred_families {
            self.families[family].domains.fill(Rc::clone(&domain));
        }
    }
}
