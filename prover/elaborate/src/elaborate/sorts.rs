//! Explains an expression that is of the wrong sort for its place.

use anml_syntax::tree::{Expr, Operator, Quantifier};

use super::expand::{Binding, Callee, Closure, Head};
use super::names::{Builtin, Meaning, Thing};
use super::{Elaborated, Elaborator, fail};

impl Elaborator<'_> {
    /// The error for an expression that is not of the `wanted` sort.
    pub(super) fn wrong_sort<T>(&self, head: &Head<'_>, wanted: &str) -> Elaborated<T> {
        let (site, found): (Closure, &str) = match head {
            Head::Call(call) => (call.site, self.describe(&call.callee)),
            Head::Form(expr, site) => (
                *site,
                match expr {
                    Expr::Number(_) => "a number",
                    Expr::Numbered(..) => "an agent",
                    Expr::Set(_)
                    | Expr::Binary(Operator::Range | Operator::Minus | Operator::Intersection, ..) => {
                        "a group or a number"
                    }
                    Expr::Performed { .. } => "an action",
                    Expr::Test(_) => "a test",
                    Expr::Star(_) | Expr::AtLeastOnce(_) | Expr::Quantified(Quantifier::Any, ..) => {
                        "a program"
                    }
                    Expr::Binary(Operator::Sequence | Operator::Plus, ..) => "a program",
                    _ => "a formula",
                },
            ),
        };
        let help: &str = match (wanted, found) {
            ("a formula", "a test") => "`?` binds tightest, so a compound test needs parentheses: `(!p)?`",
            ("a formula", "an action" | "a program") => {
                "a program goes in a box or in `done`: `[a]p`, `<a>true`, `done(a)`"
            }
            ("a program", "a formula" | "an atom" | "a state") => {
                "make it a test, as in `p?` and `(p & q)?`; or declare an action of that name"
            }
            ("a formula", "an agent") => {
                "give it to an atom, as in `p(i)`; a parameter is an agent unless it has a sort, as in `A: formula`"
            }
            (_, "a variable") => {
                "a variable is compared or set; to pass its value on, write `for k in …: when x = k …`"
            }
            ("a formula", _) => "compare it, as in `i = j`, or give it to an atom, as in `p(i)`",
            ("a program", _) => "an action with its performer is written `i.a`",
            _ => "declare agents and groups with `agents`, and numbers with `param`",
        };
        let subject: String =
            if let Head::Call(call) = head { format!("`{}`", call.name.text) } else { "this".to_owned() };
        fail(self.span(site), format!("expected {wanted}, but {subject} is {found}"), help)
    }

    fn describe(&self, callee: &Callee) -> &'static str {
        match callee {
            Callee::Bound(Binding::Data(data))
            | Callee::Global(Meaning { thing: Some(Thing::Data(data)), .. }) => data.describe(),
            Callee::Global(Meaning { thing: Some(Thing::Family(family)), .. })
                if self.families[*family].is_state =>
            {
                "a state"
            }
            Callee::Global(Meaning { thing: Some(Thing::Family(_)), .. }) => "an atom",
            Callee::Global(Meaning { thing: Some(Thing::Variable), .. }) => "a variable",
            Callee::Global(Meaning { is_action: true, .. }) => "an action",
            Callee::Global(Meaning {
                builtin: Some(Builtin::Null | Builtin::Abort | Builtin::Step), ..
            }) => "a program",
            Callee::Bound(Binding::Action(_)) => "an action",
            Callee::Bound(Binding::Program(_)) => "a program",
            Callee::Global(Meaning { builtin: Some(Builtin::Sender | Builtin::Receiver), .. }) => "an agent",
            _ => "a formula",
        }
    }
}
