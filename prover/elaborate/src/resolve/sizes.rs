//! Finds the sizes that `for every n` is about.

use anml_syntax::tree::Every;

use crate::fault::{Elaborated, Fault, fail};
use crate::input::Options;
use crate::names::scope::Scope;
use crate::names::table::Thing;
use crate::sizes::Sizes;
use crate::typed::declarations::{Definition, TypedTheory};
use crate::typed::symbols::ConstantId;

/// A range in the options narrows them, if the two have a size in common.
pub(super) fn written_sizes(
    scope: &Scope<'_>,
    theory: &TypedTheory,
    Every { parameter: written, least }: &Every,
    options: &Options<'_>,
) -> Elaborated<Sizes> {
    let params = || {
        theory.definitions.iter().filter_map(|definition| match definition {
            Definition::Param { constant, name, .. } => Some((*constant, &**name)),
            _ => None,
        })
    };
    let found: Option<(ConstantId, &str)> = match scope.meaning(written.span.file, &written.text).thing {
        Some(Thing::Broken) => return Err(Fault::Reported),
        Some(Thing::Constant(meant)) => params().find(|param| param.0 == meant),
        _ => None,
    };
    let Some((meant, parameter)) = found else {
        let help = "name the `param` that sizes a group, as after `param n = 3` and `agents G = c[1..n]`";
        return fail(written.span, format!("`{}` is no `param`", written.text), help);
    };
    // A size is set by name, which would change the other too.
    if params().any(|(other, name)| other != meant && name == parameter && scope.symbols[other].is_in_use) {
        let message = format!("an import has a `local` parameter that is also named `{parameter}`");
        return fail(written.span, message, "rename one of the two");
    }
    let own = Sizes { parameter: parameter.to_owned(), least: least.unwrap_or(1), most: None };
    match &options.sizes {
        Some(asked) if asked.parameter != own.parameter => fail(
            written.span,
            format!("this is about every `{parameter}`, so `{}` cannot have a range too", asked.parameter),
            format!("give `{}` a single value", asked.parameter),
        ),
        Some(asked) if asked.most.is_none_or(|most| most >= own.least) => {
            Ok(Sizes { least: own.least.max(asked.least), ..asked.clone() })
        }
        _ => Ok(own),
    }
}
