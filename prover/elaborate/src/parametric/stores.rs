//! Gives the states and the variables their bits, and reads them.

use anml_kernel::parametric::{Member, Predicate};
use anml_syntax::Span;

use super::lifted::{Phrase, Word};
use super::lifter::{Derivation, Lifter, Lifting, Store};
use super::values::{Case, Cell, Datum, Fixed, Rung, Scalar, Scope, Set, Slot, renamed};
use crate::typed::declarations::Definition;
use crate::typed::expressions::{DataId, Operand, Owner, Variable};
use crate::typed::symbols::{FamilyId, Range};

/// What a family is declared with.
#[derive(PartialEq)]
struct Declared {
    domains: Vec<Set>,
    range: Option<Set>,
    start: Option<Datum>,
}

/// What the arguments of a family pick out.
pub(super) enum Picked {
    Instance(Vec<Case<Cell>>),
    /// Some of the instances of a one-place family, and the others.
    Group {
        inside: Vec<Case<Cell>>,
        outside: Vec<Case<Cell>>,
    },
}

impl Lifter<'_> {
    fn declared(&mut self, wanted: FamilyId, span: Span) -> Lifting<Declared> {
        let (theory, mut each): (_, Vec<Declared>) = (self.theory, Vec::new());
        for definition in &theory.definitions {
            let Definition::Family { family, ref domains, range, start } = *definition else { continue };
            if family == wanted {
                let mut plain = |id: DataId| match self.set(id)? {
                    set if set.is_plain() => Ok(set),
                    _ => self.refuse(theory.expressions[id].span, "changes with the size"),
                };
                let domains: Vec<Set> =
                    domains.iter().map(|&domain| plain(domain)).collect::<Lifting<_>>()?;
                let range: Option<Set> = range.map(plain).transpose()?;
                let start: Option<Datum> = match start {
                    Some(Operand::Data(start)) => Some(self.datum(start)?),
                    _ => None,
                };
                each.push(Declared { domains, range, start });
            }
        }
        self.agreed(each, span)
    }

    /// Lists all the instances of a family.
    pub(super) fn cells(&mut self, family: FamilyId, span: Span) -> Lifting<Vec<Case<Cell>>> {
        let domains: Vec<Set> = self.declared(family, span)?.domains;
        let arguments: Vec<Vec<Case<Scalar>>> = domains.iter().map(|domain| self.elements(domain)).collect();
        self.cells_at(family, arguments, span)
    }

    fn cells_at(
        &mut self,
        family: FamilyId,
        arguments: Vec<Vec<Case<Scalar>>>,
        span: Span,
    ) -> Lifting<Vec<Case<Cell>>> {
        let domains: Vec<Set> = self.declared(family, span)?.domains;
        let mut cells: Vec<Case<Cell>> = Vec::new();
        for Case { scope, value: arguments } in self.product(arguments, span)? {
            let mut cell = Cell { slot: Slot { family, pattern: Vec::new() }, members: Vec::new() };
            for (argument, domain) in arguments.into_iter().zip(&domains) {
                match argument {
                    Scalar::Fixed(fixed) if domain.fixed.contains_key(&fixed) => {
                        cell.slot.pattern.push(Some(fixed))
                    }
                    Scalar::Member(member) if domain.growing == Predicate::TRUE => {
                        cell.slot.pattern.push(None);
                        cell.members.push(member);
                    }
                    Scalar::Fixed(_) | Scalar::Member(_) => return self.out_of_range(span),
                    _ => return self.refuse(span, "has an argument that grows with the group"),
                }
            }
            cells.push(Case { scope, value: cell });
        }
        Ok(cells)
    }

    pub(super) fn picked(&mut self, family: FamilyId, arguments: &[DataId], span: Span) -> Lifting<Picked> {
        let data: Vec<Datum> =
            arguments.iter().map(|&argument| self.datum(argument)).collect::<Lifting<_>>()?;
        let domains: Vec<Set> = self.declared(family, span)?.domains;
        if let ([Datum::Set(inside)], [domain]) = (&data[..], &domains[..]) {
            let outside: Set =
                domain.combined(inside, |[has, is_inside]| self.predicates.all([has, !is_inside]));
            let [inside, outside] = [inside, &outside].map(|set| {
                let elements: Vec<Case<Scalar>> = self.elements(set);
                self.cells_at(family, vec![elements], span)
            });
            return Ok(Picked::Group { inside: inside?, outside: outside? });
        }
        let each = data.into_iter().map(|datum| match datum {
            Datum::One(cases) if arguments.len() == domains.len() => Ok(self.split(cases)),
            _ => self.refuse(span, "does not name one instance"),
        });
        let each: Vec<Vec<Case<Scalar>>> = each.collect::<Lifting<_>>()?;
        self.cells_at(family, each, span).map(Picked::Instance)
    }

    /// The instances that `x`, `x(i)` or `x(G)` names.
    pub(super) fn named_cells(
        &mut self,
        family: FamilyId,
        arguments: &[DataId],
        span: Span,
    ) -> Lifting<Vec<Case<Cell>>> {
        if arguments.is_empty() {
            return self.cells(family, span);
        }
        let (Picked::Instance(cells) | Picked::Group { inside: cells, .. }) =
            self.picked(family, arguments, span)?;
        Ok(cells)
    }

    pub(super) fn family_of(&self, variable: &Variable) -> Lifting<FamilyId> {
        match variable.owner {
            Owner::Protocol(family) => Ok(family),
            Owner::Block(..) => self.refuse(variable.span, "belongs to a block"),
        }
    }

    /// Declares the bits of the basic states and of the variables.
    pub(super) fn declare_bits(&mut self) -> Lifting<()> {
        let theory = self.theory;
        let span: Span = theory.protocol.as_ref().expect("there is a protocol").span;
        for (position, family) in theory.symbols.families.iter().enumerate() {
            if !family.is_in_use || !family.is_state && family.range.is_none() {
                continue;
            }
            let span: Span = theory.variables.iter().find(|it| it.0.0 == position).map_or(span, |it| it.1);
            for Case { value: Cell { slot, .. }, .. } in self.cells(FamilyId(position), span)? {
                let store: Store = match &family.range {
                    Some(range) => self.variable_store(&slot, range, span)?,
                    None if self.derivations.contains_key(&slot) => Store::Derived(None),
                    None => Store::Bit(self.declare_bit(&self.text_of(&slot), None, false)),
                };
                self.stores.insert(slot, store);
            }
        }
        Ok(())
    }

    fn variable_store(&mut self, slot: &Slot, range: &Range, span: Span) -> Lifting<Store> {
        let (name, declared): (String, Declared) = (self.text_of(slot), self.declared(slot.family, span)?);
        let Some(values) = declared.range else {
            return Ok(Store::Bit(self.declare_bit(&name, None, range.start == Fixed::Number(1))));
        };
        let start: Fixed = match (declared.start.as_ref().map(Datum::as_scalar), range.start) {
            (None, Fixed::Agent(agent)) => self.agent(agent, span)?,
            (None, start) | (Some(Some(&Scalar::Fixed(start))), _) => start,
            _ => return self.refuse(span, "starts with a value that changes with the size"),
        };
        self.spend(values.fixed.len(), span)?;
        let symbols = &self.theory.symbols;
        let mut bit = |signs: [&str; 2], value: &str, is_set: bool| {
            let [text, denial]: [String; 2] = signs.map(|sign| format!("{name} {sign} {value}"));
            self.declare_bit(&text, Some(&denial), is_set)
        };
        let mut fixed = values.fixed.keys().copied().peekable();
        if let Some(Fixed::Number(least)) = fixed.next_if(|first| matches!(first, Fixed::Number(_))) {
            let bits =
                fixed.map(|it| (it.code(), bit([">=", "<"], &symbols.spell(it), start >= it))).collect();
            return Ok(Store::Ladder { least, bits });
        }
        let bits = fixed.map(|it| (it, bit(["=", "!="], &symbols.spell(it), start == it))).collect();
        Ok(Store::OneHot {
            bits,
            growing: (values.growing == Predicate::TRUE).then(|| bit(["=", "!="], Phrase::GAP, false)),
        })
    }

    /// The text has a gap for each place.
    pub(super) fn declare_bit(&mut self, text: &str, denial: Option<&str>, is_set_at_first: bool) -> usize {
        let text = Phrase::of(text);
        let bit: usize = self.predicates.declare_bit(text.arity() as u32);
        let predicate: Predicate = self.predicates.bit_at_places(bit);
        self.bit_words.push(Word { predicate, text, denial: denial.map(Phrase::of), is_feature: true });
        self.template.first.push(is_set_at_first);
        bit
    }

    pub(super) fn text_of(&self, Slot { family, pattern }: &Slot) -> String {
        let symbols = &self.theory.symbols;
        let arguments: Vec<String> =
            pattern.iter().map(|it| it.map_or(Phrase::GAP.to_owned(), |it| symbols.spell(it))).collect();
        let name: &str = &symbols[*family].name;
        if arguments.is_empty() { name.to_owned() } else { format!("{name}({})", arguments.join(", ")) }
    }

    /// Says that a state holds, or a Boolean.
    pub(super) fn holds(&mut self, Cell { slot, members }: &Cell, span: Span) -> Lifting<Predicate> {
        let value: Predicate = match self.stores.get(slot) {
            Some(&Store::Bit(bit)) => return Ok(self.predicates.bit(bit, members)),
            Some(&Store::Derived(Some(value))) => value,
            Some(Store::Derived(None)) => {
                // A state that is derived from itself finds no store.
                let position: usize = self.stores.get_index_of(slot).expect("it has just been found");
                self.stores[position] = Store::OneHot { bits: Vec::new(), growing: None };
                let value: Lifting<Predicate> = self.derived(self.derivations[slot].clone(), span);
                self.stores[position] = Store::Derived(value.as_ref().ok().copied());
                value?
            }
            _ => return self.refuse(span, "is no state of the protocol"),
        };
        Ok(self.predicates.at(value, members))
    }

    fn derived(
        &mut self,
        Derivation { variables, bindings, body, alternatives }: Derivation,
        span: Span,
    ) -> Lifting<Predicate> {
        let value: Predicate = match alternatives {
            Some(cells) => self.each_holds(cells, span).map(|each| self.some(each))?,
            None => self.with_bindings(bindings, |this| this.formula(body))?,
        };
        Ok(renamed(&mut self.predicates, value, &variables, Member::Place))
    }

    pub(super) fn each_holds(&mut self, cells: Vec<Case<Cell>>, span: Span) -> Lifting<Vec<Case<Predicate>>> {
        cells
            .into_iter()
            .map(|it| Ok(Case { value: self.holds(&it.value, span)?, scope: it.scope }))
            .collect()
    }

    pub(super) fn variable_value(&mut self, variable: &Variable) -> Lifting<Datum> {
        let Picked::Instance(cells) =
            self.picked_or_sole(self.family_of(variable)?, &variable.arguments, variable.span)?
        else {
            return self.refuse(variable.span, "names several variables");
        };
        let mut cases: Vec<Case<Scalar>> = Vec::new();
        for Case { scope, value: Cell { slot, members } } in cells {
            let values: Vec<Case<Scalar>> = match self.stores.get(&slot).cloned() {
                Some(Store::Ladder { least, bits }) => {
                    let higher = bits
                        .iter()
                        .map(|&(value, bit)| Rung { value, is_reached: self.predicates.bit(bit, &members) });
                    Case::sole(Scalar::Ladder(
                        [Rung { value: least, is_reached: Predicate::TRUE }]
                            .into_iter()
                            .chain(higher)
                            .collect(),
                    ))
                }
                Some(Store::OneHot { bits, growing }) => {
                    let fixed = bits.iter().map(|&(value, bit)| Case {
                        scope: Scope::of(self.predicates.bit(bit, &members)),
                        value: Scalar::Fixed(value),
                    });
                    let mut values: Vec<Case<Scalar>> = fixed.collect();
                    if let Some(bit) = growing {
                        let member: Member = self.fresh_variable();
                        let condition: Predicate =
                            self.predicates.bit(bit, &[&members[..], &[member]].concat());
                        values.push(Case {
                            scope: Scope { variables: vec![member], condition },
                            value: Scalar::Member(member),
                        });
                    }
                    values
                }
                // The ladder of a Boolean has 0 and 1.
                Some(Store::Bit(bit)) => Case::sole(Scalar::boolean(self.predicates.bit(bit, &members))),
                _ => return self.refuse(variable.span, "decides which states there are"),
            };
            cases.extend(self.within(&scope, values));
        }
        Ok(Datum::One(cases))
    }

    /// A family that is declared over single agents needs no arguments.
    pub(super) fn picked_or_sole(
        &mut self,
        family: FamilyId,
        arguments: &[DataId],
        span: Span,
    ) -> Lifting<Picked> {
        match arguments {
            [] if self.theory.symbols[family].is_single => self.cells(family, span).map(Picked::Instance),
            [] => self.refuse(span, "does not name one instance"),
            _ => self.picked(family, arguments, span),
        }
    }

    /// Says that some bits are as at first.
    pub(super) fn are_as_at_first(&mut self, bits: std::ops::Range<usize>) -> Predicate {
        let mut each: Vec<Predicate> = Vec::new();
        for bit in bits {
            let literal: Predicate = self.predicates.bit_at_places(bit).negated_if(!self.template.first[bit]);
            each.push(
                self.predicates.forall((0..self.predicates.arities()[bit]).map(Member::Place), literal),
            );
        }
        self.predicates.all(each)
    }
}
