//! Fills the holes of templates with random terms of their sorts.

use std::collections::HashMap;

use fastrand::Rng;

use super::term::{Sort, Term, sort_of_variable};
use super::theory::{Declaration, Pattern, Theory};

/// One way to build a term of a sort.
#[derive(Clone)]
struct Production {
    sort: Sort,
    template: Term,
}

pub struct Generator {
    pub random: Rng,
    productions: Vec<Production>,
    /// The variables that are bound where a hole is being filled.
    variables: Vec<Production>,
    declarations: Vec<Declaration>,
    /// Formulas whose instances follow from the declarations.
    laws: Vec<Pattern>,
    /// A template for a use of the newest macro.
    last_call: Option<Term>,
    theory: Theory,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self {
            random: Rng::with_seed(seed),
            productions: Vec::new(),
            variables: Vec::new(),
            declarations: Vec::new(),
            laws: Vec::new(),
            last_call: None,
            theory: Theory::default(),
        }
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.random.usize(..options.len())]
    }

    pub fn allow(&mut self, sort: Sort, templates: &[&str]) {
        self.productions
            .extend(templates.iter().map(|text| Production { sort, template: Term::template(text) }));
    }

    /// Allows `templates` only while `work` runs.
    pub fn allowing(&mut self, sort: Sort, templates: &[&str], work: impl FnOnce(&mut Self)) {
        let first = self.productions.len();
        self.allow(sort, templates);
        work(self);
        self.productions.drain(first..first + templates.len());
    }

    fn term(&mut self, sort: Sort, depth: u32) -> Term {
        let variables = Vec::from_iter(self.variables.iter().filter(|variable| variable.sort == sort));
        if !variables.is_empty() && self.random.u32(..depth + 3) < 2 {
            return self.random.choice(variables).unwrap().template.clone();
        }
        let ends = |production: &Production| production.template.holes().iter().all(|&hole| hole < sort);
        let fitting =
            self.productions.iter().filter(|other| other.sort == sort && (depth > 0 || ends(other)));
        let template = self.random.choice(Vec::from_iter(fitting)).unwrap().template.clone();
        self.fill(&template, depth.saturating_sub(1))
    }

    /// The variables of a template are bound in its last hole.
    fn fill(&mut self, template: &Term, depth: u32) -> Term {
        let template = template.instantiate(HashMap::new(), &mut self.theory.counter);
        let outer = self.variables.len();
        let mut holes_left = template.holes().len();
        let filled = template.map(&mut |term| {
            let Term::Hole(sort) = term else { return term };
            holes_left -= 1;
            if holes_left == 0 {
                let bound = template.words().into_iter().filter_map(|word| {
                    Some(Production { sort: sort_of_variable(word)?, template: Term::Word(word.to_owned()) })
                });
                self.variables.extend(bound);
            }
            self.term(sort, depth)
        });
        self.variables.truncate(outer);
        filled
    }

    fn add(&mut self, text: Term) {
        self.declarations.push(Declaration { text, is_local: false });
    }

    pub fn declare(&mut self, templates: &[&str]) {
        for template in templates {
            let text = self.fill(&Term::template(template), 1);
            self.add(text);
        }
    }

    pub fn declare_one_of(&mut self, templates: &[&str]) {
        let template = self.pick(templates);
        self.declare(&[template]);
    }

    /// Defines macros with results and parameters of these sorts. Each may call those before it.
    pub fn define(&mut self, count: usize, results: &[Sort], parameter_sorts: &[Sort]) {
        for _ in 0..count {
            let sort = self.pick(results);
            for _ in 0..self.random.usize(..4) {
                self.theory.counter += 1;
                let template = Term::Word(format!("v{}", self.theory.counter));
                let sort = if self.random.bool() { sort } else { self.pick(parameter_sorts) };
                self.variables.push(Production { sort, template });
            }
            let depth = self.random.u32(1..3);
            let body = self.term(sort, depth);
            let mut used = std::mem::take(&mut self.variables);
            used.retain(|variable| body.words().contains(&variable.template.words()[0]));
            self.add_macro(sort, &used, body);
        }
    }

    /// Defines a macro whose one parameter is `v`.
    pub fn define_as(&mut self, sort: Sort, parameter: Sort, body: &str) {
        self.add_macro(
            sort,
            &[Production { sort: parameter, template: Term::template("v") }],
            Term::template(body),
        );
    }

    fn add_macro(&mut self, sort: Sort, variables: &[Production], body: Term) {
        let name = format!("macro{}", self.theory.macros.len());
        let parameters =
            Vec::from_iter(variables.iter().map(|variable| variable.template.words()[0].to_owned()));
        let list = if parameters.is_empty() { String::new() } else { format!("({})", parameters.join(", ")) };
        self.add(Term::Sequence(vec![Term::template(&format!("define ^{name}{list} = ")), body.clone()]));
        let call =
            Term::Call(name.clone(), variables.iter().map(|variable| Term::Hole(variable.sort)).collect());
        // A macro is likelier than any other production.
        self.productions.extend(vec![Production { sort, template: call }; 3]);
        self.last_call = self.productions.last().map(|production| production.template.clone());
        self.theory.macros.insert(name, Pattern { parameters, body });
    }

    /// Declares an axiom or a schema, whose instances may then be claimed.
    pub fn assume(&mut self, heading: &str, body: &str) {
        let heading = Term::template(&format!("{heading} "));
        let text = self.fill(&Term::Sequence(vec![heading, Term::template(body)]), 1);
        let Term::Sequence(parts) = &text else { unreachable!("filling keeps the shape") };
        let variables = parts[0].words().into_iter().filter(|word| sort_of_variable(word).is_some());
        self.laws
            .push(Pattern { parameters: variables.map(str::to_owned).collect(), body: parts[1].clone() });
        self.add(text);
    }

    pub fn claim(&mut self, template: &str) {
        let depth = self.random.u32(..3);
        let formula = self.fill(&Term::template(template), depth);
        self.theory.claims.push(formula);
    }

    pub fn claim_last_macro(&mut self) {
        let formula = self.fill(&self.last_call.clone().unwrap(), 0);
        self.theory.claims.push(formula);
    }

    pub fn claim_instance_of_a_law(&mut self) {
        self.theory.evident.push(self.theory.claims.len());
        let law = self.random.choice(&self.laws).unwrap().clone();
        let arguments =
            law.parameters.iter().map(|name| self.term(sort_of_variable(name).unwrap(), 1)).collect();
        let formula = law.apply(arguments, &mut self.theory.counter);
        self.theory.claims.push(formula);
    }

    /// Claims that a formula is the same as itself with its macros written out once.
    pub fn claim_an_expansion(&mut self, sort: Sort) {
        self.theory.evident.push(self.theory.claims.len());
        let formula = self.term(sort, 2);
        let expanded = formula.map(&mut |term| match term {
            Term::Call(name, arguments) => {
                self.theory.macros[&name].apply(arguments, &mut self.theory.counter)
            }
            other => other,
        });
        self.theory.claims.push(Term::Sequence(vec![formula, Term::template(" <-> "), expanded]));
    }

    pub fn finish(mut self) -> Theory {
        for (number, formula) in self.theory.claims.clone().into_iter().enumerate() {
            self.add(Term::Sequence(vec![Term::template(&format!("theorem claim-{number}: ")), formula]));
        }
        // Schemas range over an unused agent or group only while it is not `local`, so none is kept.
        let mut kept: Vec<Declaration> = Vec::new();
        for declaration in self.declarations.into_iter().rev() {
            if !declaration.only_declares() || kept.iter().any(|later| later.mentions(&declaration)) {
                kept.insert(0, declaration);
            }
        }
        self.theory.macros.retain(|name, _| kept.iter().any(|declaration| declaration.names() == [name]));
        Theory { files: vec![kept], ..self.theory }
    }
}
