//! Reads a theory again with more or fewer members in its groups.

use anml_elaborate::{BadInput, Options, Origin, Theory, read_theory};
use anml_syntax::Sources;

/// A group whose size follows a `param`.
#[derive(Clone, Debug)]
pub(crate) struct Resizable {
    pub(crate) name: String,
    pub(crate) parameter: String,
    /// The number of members, less the value of the parameter.
    surplus: i64,
}

pub struct Resizer {
    origin: Origin,
    options: Options<'static>,
    groups: Vec<Resizable>,
}

impl Resizer {
    /// Finds which of the `parameters` set the size of a group, by trying two values of each.
    pub fn new<'a>(
        origin: Origin,
        options: Options<'static>,
        parameters: impl Iterator<Item = &'a String>,
    ) -> Self {
        let mut resizer = Self { origin, options, groups: Vec::new() };
        for parameter in parameters {
            let with = |value: i64| resizer.read_with([(parameter.clone(), value)]);
            let (Ok(smaller), Ok(larger)) = (with(3), with(4)) else { continue };
            let mut pairs = smaller.groups.iter().zip(&larger.groups);
            if let Some((group, _)) =
                pairs.find(|(small, large)| small.members.len() + 1 == large.members.len())
            {
                let surplus: i64 = group.members.len() as i64 - 3;
                resizer.groups.push(Resizable {
                    name: group.name.clone(),
                    parameter: parameter.clone(),
                    surplus,
                });
            }
        }
        resizer
    }

    pub(crate) fn groups(&self) -> &[Resizable] {
        &self.groups
    }

    fn read_with(&self, settings: impl IntoIterator<Item = (String, i64)>) -> Result<Theory, BadInput> {
        let mut options = self.options.clone();
        options.settings.extend(settings);
        read_theory(&mut Sources::default(), &self.origin, &options)
    }

    /// Reads the theory with `members(k)` members in the `k`th of the groups that can be resized.
    pub fn read(&self, members: impl Fn(usize) -> usize) -> Result<Theory, BadInput> {
        let setting = |(index, group): (usize, &Resizable)| {
            (group.parameter.clone(), members(index) as i64 - group.surplus)
        };
        self.read_with(self.groups.iter().enumerate().map(setting))
    }
}
