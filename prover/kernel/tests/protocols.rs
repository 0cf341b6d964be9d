//! The rules for protocols: steps that they accept, beside near misses that they must reject.

use anml_kernel::{
    Answers, Formula, Law, Meaning, Model, ModelWorld, Move, Node, Program, ProgramNode, Question, Rejection,
    Step, System, Terms, Theory,
};

/// `ask` (move 0), then `serve` (1). Move 2 is a `serve` that never fires, and `again` (3) loops.
struct Service {
    theory: Theory,
    terms: Terms,
    asked: Formula,
    served: Formula,
    lost: Formula,
    stranger: Formula,
    ask: Program,
    serve: Program,
    step: Program,
}

impl Service {
    fn new(loops: bool) -> Self {
        let mut terms = Terms::default();
        let [asked, served, lost, stranger] =
            ["asked", "served", "lost", "stranger"].map(|name| terms.atom(name));
        let [ask, serve, again] = ["ask", "serve", "again"].map(|name| terms.action(name));
        let mut moves = vec![
            Move { action: ask, guard: terms.and([!asked, !served]), enters: vec![asked], leaves: vec![] },
            Move { action: serve, guard: asked, enters: vec![served], leaves: vec![asked, served] },
            Move { action: serve, guard: lost, enters: vec![asked], leaves: vec![lost] },
        ];
        moves.extend(loops.then(|| Move {
            action: again,
            guard: served,
            enters: vec![],
            leaves: vec![served],
        }));
        let system = System::new(&mut terms, vec![asked, served, lost], moves, Vec::new()).unwrap();
        let step = terms.program(ProgramNode::Step);
        let theory = Theory::new(terms, vec![served], Vec::new()).unwrap().with_system(Some(system));
        Self { terms: theory.terms().clone(), theory, asked, served, lost, stranger, ask, serve, step }
    }

    fn initial(&self) -> Formula {
        self.theory.system().unwrap().initial()
    }

    /// The clause of the last step.
    fn gives(&mut self, proof: &[Step]) -> Option<Vec<Formula>> {
        let lemmas =
            self.theory.lemmas(&mut self.terms, proof, Some(&self.theory.empty_answers()), &|| false);
        lemmas.ok().map(|lemmas| lemmas.last().unwrap().to_vec())
    }

    fn walks(&mut self, formula: Formula, path: &[u32]) -> bool {
        let clause = self.gives(&[walk(formula, path)]);
        clause.inspect(|clause| assert_eq!(*clause, [!self.initial(), !formula])).is_some()
    }

    /// `⊢ formula`, by a look at every state.
    fn by_states(&mut self, formula: Formula) -> Vec<Step> {
        vec![walk(!self.terms.always(formula), &[]), Step::Reach { formula, premise: 0 }]
    }

    fn judge(&mut self, goal: Formula, proof: &[Step]) -> Result<bool, Rejection> {
        let verdict =
            self.theory.judge(&mut self.terms, goal, proof, &self.theory.empty_answers(), &|| false)?;
        Ok(verdict.is_ok())
    }

    fn holds(&mut self, formula: Formula) -> bool {
        let proof = self.by_states(formula);
        self.judge(formula, &proof) == Ok(true)
    }

    /// A proof of the descent, which holds good if that is true, and then `last`.
    fn after_descent(
        &mut self,
        within: Formula,
        conditions: &[Formula],
        ranks: &[Option<u32>],
        last: Step,
    ) -> Vec<Step> {
        let system = self.theory.system().unwrap();
        let descent = anml_kernel::Regression::new(system, &|| false).descent(
            &mut self.terms,
            within,
            conditions,
            ranks,
        );
        [self.by_states(descent.unwrap_or(Formula::TRUE)), vec![last]].concat()
    }

    fn ranking(&mut self, within: Formula, conditions: &[Formula], ranks: &[u32]) -> Vec<Step> {
        let step = Step::Ranking { within, conditions: conditions.into(), ranks: ranks.into(), premise: 1 };
        self.after_descent(within, conditions, &Vec::from_iter(ranks.iter().copied().map(Some)), step)
    }

    fn ranks(&mut self, conditions: &[Formula], ranks: &[u32]) -> bool {
        let (proof, halts) =
            (self.ranking(Formula::TRUE, conditions, ranks), self.terms.formula(Node::Halts(self.step)));
        self.judge(halts, &proof) == Ok(true)
    }

    fn settles(&mut self, conditions: &[Formula], ranks: &[Option<u32>]) -> Option<Vec<Formula>> {
        let step = Step::Settling { conditions: conditions.into(), ranks: ranks.into(), premise: 1 };
        let proof = self.after_descent(Formula::TRUE, conditions, ranks, step);
        self.gives(&proof)
    }

    /// A proof that every move from `within` lowers the number, which holds good if that is true.
    fn falling(&mut self, within: Formula, conditions: &[Formula]) -> Vec<Step> {
        let mut regression = anml_kernel::Regression::new(self.theory.system().unwrap(), &|| false);
        let falls = regression.every_move_lowers(&mut self.terms, conditions).unwrap_or(Formula::TRUE);
        let denial = self.terms.and([within, !falls]);
        let rest = vec![
            Step::Join(denial),
            Step::Resolve { clause: [!within, falls].into(), premises: [1, 2].into() },
            Step::Falling { within, conditions: conditions.into(), premise: 3 },
        ];
        [self.by_states(!denial), rest].concat()
    }
}

fn walk(formula: Formula, path: &[u32]) -> Step {
    Step::Walk { formula, path: path.into() }
}

#[test]
fn a_move_is_an_action_over_basic_states() {
    let mut terms = Terms::default();
    let ([on, stranger], go) = (["on", "stranger"].map(|name| terms.atom(name)), terms.action("go"));
    let good = Move { action: go, guard: !on, enters: vec![on], leaves: vec![] };
    assert!(System::new(&mut terms, vec![on], vec![good.clone()], Vec::new()).is_ok());
    for states in [vec![on, !stranger], vec![on, terms.and([on, stranger])]] {
        assert!(System::new(&mut terms, states, vec![good.clone()], Vec::new()).is_err());
    }
    for spoilt in [
        Move { guard: stranger, ..good.clone() },
        Move { guard: terms.boxed(go, on), ..good.clone() },
        Move { enters: vec![stranger], ..good.clone() },
        Move { leaves: vec![!on], ..good.clone() },
        Move { action: terms.program(ProgramNode::Step), ..good.clone() },
    ] {
        assert!(System::new(&mut terms, vec![on], vec![spoilt], Vec::new()).is_err());
    }
}

#[test]
fn reach_needs_the_claim_in_every_reachable_state() {
    let mut s = Service::new(false);
    let (apart, halts) = (!s.terms.and([s.asked, s.served]), s.terms.formula(Node::Halts(s.step)));
    let (serving_serves, stepping_serves) =
        (s.terms.boxed(s.serve, s.served), s.terms.boxed(s.step, s.served));
    for goal in [!s.lost, apart, halts, serving_serves] {
        assert!(s.holds(goal));
    }
    assert!(!s.holds(!s.served), "the last state counts");
    assert!(!s.holds(stepping_serves), "so does the first");
    assert!(!s.holds(!s.stranger));

    let at_start_only = [walk(s.served, &[]), Step::Reach { formula: !s.served, premise: 0 }];
    assert!(s.gives(&at_start_only[..1]).is_some() && s.gives(&at_start_only).is_none());
    let another = [s.by_states(!s.lost)[0].clone(), Step::Reach { formula: !s.served, premise: 0 }];
    assert_eq!(s.gives(&another), None);
    let proof = s.by_states(!s.lost);
    assert_eq!(s.judge(!s.served, &proof), Err(Rejection::WrongConclusion));
}

#[test]
fn protocols_and_axioms_do_not_mix() {
    let mut s = Service::new(false);
    assert_eq!(s.gives(&[Step::Axiom(0)]), None);
    let ranking = Step::Ranking {
        within: Formula::TRUE,
        conditions: [s.asked].into(),
        ranks: [0; 3].into(),
        premise: 0,
    };
    let settling = Step::Settling { conditions: [].into(), ranks: [None; 3].into(), premise: 0 };
    for step in [Step::Flatten(s.asked), Step::Keep(s.asked), walk(s.asked, &[]), ranking, settling] {
        assert!(s.theory.lemmas(&mut s.terms, &[Step::Axiom(0), step], None, &|| false).is_err());
    }
    let (proof, foreign) = (s.by_states(!s.lost), Service::new(false).theory.empty_answers());
    assert!(s.theory.judge(&mut s.terms, !s.lost, &proof, &foreign, &|| false).is_err());
}

#[test]
fn a_walk_takes_possible_moves_to_a_failure() {
    let mut s = Service::new(false);
    let never_served = s.terms.always(!s.served);
    assert_eq!(s.judge(!s.served, &[walk(never_served, &[1, 0, 1, 1, 0])]), Ok(false));
    assert_eq!(s.judge(!s.lost, &[walk(never_served, &[1, 0, 1, 1, 0])]), Err(Rejection::WrongConclusion));
    assert!(!s.walks(never_served, &[1, 0, 0]), "it ends too soon");
    for impossible in [&[1, 1, 0][..], &[1, 0, 1, 0], &[1, 0, 1, 2], &[1, 7], &[2]] {
        assert!(!s.walks(never_served, impossible), "{impossible:?}");
    }
    let (no_ask, no_serve) = (s.terms.boxed(s.ask, Formula::FALSE), s.terms.boxed(s.serve, Formula::FALSE));
    assert!(s.walks(no_ask, &[0]));
    assert!(!s.walks(no_serve, &[0]), "the move has another action");
    let can_ask = s.terms.diamond(s.ask, Formula::TRUE);
    assert!(!s.walks(can_ask, &[0]), "one move refutes no diamond");
    let (false_or, true_or) = (s.terms.any([s.served, no_ask]), s.terms.any([!s.served, no_ask]));
    assert!(s.walks(false_or, &[1, 0]));
    assert!(!s.walks(true_or, &[1, 0]), "the other disjunct holds");
}

#[test]
fn a_walk_refutes_halting_only_by_coming_back() {
    let mut s = Service::new(true);
    let halts = s.terms.formula(Node::Halts(s.step));
    assert!(s.walks(halts, &[0, 0, 0, 1, 0, 3]));
    assert!(!s.walks(!halts, &[0, 0, 0, 1, 0, 3]));
    let mut s = Service::new(false);
    let halts = s.terms.formula(Node::Halts(s.step));
    for path in [&[][..], &[0], &[0, 0], &[0, 0, 0, 1]] {
        assert!(!s.walks(halts, path), "{path:?}");
    }
}

#[test]
fn flatten_says_the_same_without_modalities() {
    for loops in [false, true] {
        let mut s = Service::new(loops);
        let (tested, twice) = (
            s.terms.program(ProgramNode::Test(s.asked)),
            s.terms.program(ProgramNode::Sequence(s.step, s.serve)),
        );
        let either = s.terms.program(ProgramNode::Choice([s.ask, tested].into()));
        for program in [s.ask, s.serve, s.step, tested, twice, either] {
            let begun = s.terms.any([s.asked, s.served]);
            // `again` enters nothing, and so leads back to the start.
            for body in
                [Formula::FALSE, s.asked, !s.asked, s.served, !s.served, begun, s.initial(), !s.initial()]
            {
                for formula in [s.terms.boxed(program, body), !s.terms.boxed(program, body)] {
                    let Some([denied, flat]) =
                        s.gives(&[Step::Flatten(formula)]).map(|clause| [clause[0], clause[1]])
                    else {
                        panic!("it has no star")
                    };
                    assert!(denied == !formula && !s.terms.is_modal(flat));
                    let (forth, back) = (s.terms.any([!formula, flat]), s.terms.any([formula, !flat]));
                    assert!(s.holds(forth) && s.holds(back));
                }
            }
        }
    }
    let mut s = Service::new(false);
    let agent = s.terms.symbol("i");
    for refused in [
        s.terms.always(s.asked),
        s.terms.formula(Node::Halts(s.step)),
        s.terms.formula(Node::Believes(agent, s.asked)),
        s.terms.boxed(s.ask, s.stranger),
    ] {
        assert_eq!(s.gives(&[Step::Flatten(refused)]), None);
    }
}

#[test]
fn keep_asks_for_every_move_that_writes_the_formula() {
    let mut s = Service::new(true);
    let apart = !s.terms.and([s.asked, s.served]);
    for (formula, is_kept) in
        [(!s.lost, true), (apart, true), (!s.served, false), (s.served, false), (s.asked, false)]
    {
        let clause = s.gives(&[Step::Keep(formula)]).unwrap();
        assert_eq!([clause[0], clause[2]], [!formula, s.terms.boxed(s.step, formula)]);
        let (whole, upkeep) = (s.terms.any(clause.clone()), s.terms.any([!formula, !clause[1]]));
        assert!(s.holds(whole));
        assert_eq!(s.holds(upkeep), is_kept);
    }
    for refused in [s.terms.boxed(s.ask, s.asked), s.stranger] {
        assert_eq!(s.gives(&[Step::Keep(refused)]), None);
    }
}

#[test]
fn a_ranking_must_fall_with_every_move() {
    let mut s = Service::new(false);
    let (fresh, waiting) = (s.terms.and([!s.asked, !s.served]), !s.served);
    assert!(s.ranks(&[fresh, waiting], &[0, 1, 0]));
    assert!(s.ranks(&[fresh, s.asked], &[0, 1, 1]), "a later condition may rise");
    assert!(!s.ranks(&[s.asked, fresh], &[1, 0, 0]), "an earlier one may not");
    assert!(!s.ranks(&[fresh, waiting], &[1, 1, 0]), "it stays true");
    assert!(!s.ranks(&[fresh, waiting], &[0, 0, 0]), "it was false already");
    assert!(!s.ranks(&[fresh, waiting], &[0, 1]), "a move has no rank");
    assert!(!s.ranks(&[fresh, waiting], &[0, 1, 2]), "no such condition");
    let mut unrelated = s.by_states(!s.lost);
    unrelated.push(Step::Ranking {
        within: Formula::TRUE,
        conditions: [fresh, waiting].into(),
        ranks: [0, 1, 0].into(),
        premise: 1,
    });
    assert_eq!(s.gives(&unrelated), None);

    let mut s = Service::new(true);
    let conditions = [s.terms.and([!s.asked, !s.served]), s.asked, s.served];
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        for code in 0..81 {
            let ranks = [1, 3, 9, 27].map(|digit| code / digit % 3);
            assert!(!s.ranks(&order.map(|at| conditions[at]), &ranks), "nothing ranks a loop");
        }
    }
}

#[test]
fn a_ranking_within_a_condition_speaks_only_of_the_moves_from_there() {
    let mut s = Service::new(true);
    let conditions = [Formula::FALSE, s.terms.and([!s.asked, !s.served]), s.asked];
    let test = s.terms.program(ProgramNode::Test(!s.served));
    let confined = s.terms.program(ProgramNode::Sequence(test, s.step));
    let proof = s.ranking(!s.served, &conditions, &[1, 2, 0, 0]);
    assert_eq!(s.gives(&proof), Some(vec![s.terms.formula(Node::Halts(confined))]));
    for (within, ranks, why) in [
        (!s.lost, &[1, 2, 0, 0][..], "`again` can fire there"),
        (!s.served, &[1, 0, 0, 0], "so can `serve`"),
        (!s.served, &[1, 2, 0], "a move has no rank"),
    ] {
        let proof = s.ranking(within, &conditions, ranks);
        assert_eq!(s.gives(&proof), None, "{why}");
    }
    let mut widened = proof;
    let Some(Step::Ranking { within, .. }) = widened.last_mut() else { unreachable!() };
    *within = Formula::TRUE;
    assert_eq!(s.gives(&widened), None, "the descent is of fewer states");
}

#[test]
fn the_ranked_moves_can_be_run_out() {
    let mut s = Service::new(true);
    let fresh = s.terms.and([!s.asked, !s.served]);
    let conditions = [fresh, s.asked, s.served];
    let rest = s.terms.and([!fresh, !s.asked]);
    assert_eq!(s.settles(&conditions, &[Some(0), Some(1), None, None]), Some(vec![!s.terms.always(!rest)]));
    assert_eq!(s.settles(&conditions, &[Some(0), Some(1), None, Some(2)]), None, "these make a loop");
    assert_eq!(s.settles(&conditions, &[Some(0), Some(2), None, None]), None, "its condition does not fall");
    assert_eq!(s.settles(&conditions, &[Some(0), Some(1), None]), None, "a move is not listed");
    assert_eq!(s.settles(&conditions, &[Some(0), Some(3), None, None]), None, "no such condition");
    let mut unrelated = s.by_states(!s.lost);
    unrelated.push(Step::Settling {
        conditions: conditions.into(),
        ranks: [Some(0), Some(1), None, None].into(),
        premise: 1,
    });
    assert_eq!(s.gives(&unrelated), None);
    for code in 0..256 {
        let ranks = [1, 4, 16, 64].map(|digit| Some(code / digit % 4).filter(|&rank| rank < 3));
        assert!(s.settles(&conditions, &ranks).is_none_or(|clause| s.holds(clause[0])), "{ranks:?}");
    }
}

#[test]
fn a_number_that_every_move_lowers_ends_every_run() {
    let mut s = Service::new(false);
    let fresh = s.terms.and([!s.asked, !s.served]);
    let halts = s.terms.formula(Node::Halts(s.step));
    let proof = s.falling(Formula::TRUE, &[fresh, s.asked]);
    assert_eq!(s.gives(&proof), Some(vec![halts]));
    let modal = s.terms.diamond(s.step, Formula::TRUE);
    for (conditions, why) in [
        (vec![s.asked, fresh], "a higher bit rises"),
        (vec![fresh], "a move writes a bit and leaves it false"),
        (vec![!s.served], "a move writes no bit"),
        (vec![], "nothing can fall"),
        (vec![fresh, s.asked, s.stranger], "that is no state"),
        (vec![fresh, modal], "that is not about the present state"),
    ] {
        let proof = s.falling(Formula::TRUE, &conditions);
        assert_eq!(s.gives(&proof), None, "{why}");
    }

    let mut s = Service::new(true);
    let fresh = s.terms.and([!s.asked, !s.served]);
    let mut proof = s.falling(!s.served, &[fresh, s.asked]);
    let confined = s.terms.step_within(!s.served);
    assert_eq!(s.gives(&proof), Some(vec![s.terms.formula(Node::Halts(confined))]));
    proof[4] = Step::Falling { within: Formula::TRUE, conditions: [fresh, s.asked].into(), premise: 3 };
    assert_eq!(s.gives(&proof), None, "the premise is of fewer states");
    proof[4] = Step::Falling { within: !s.served, conditions: [fresh].into(), premise: 3 };
    assert_eq!(s.gives(&proof), None, "the premise is of another number");
}

#[test]
fn no_number_falls_round_a_loop_and_each_has_a_lowest_point() {
    let mut s = Service::new(true);
    let fresh = s.terms.and([!s.asked, !s.served]);
    let bits = [fresh, !fresh, s.asked, !s.asked, s.served, !s.served];
    for code in 0..216 {
        let conditions = [1, 6, 36].map(|digit| bits[code / digit % 6]);
        let proof = s.falling(Formula::TRUE, &conditions);
        assert_eq!(s.gives(&proof), None, "{conditions:?}");
        for within in bits.into_iter().chain([Formula::TRUE]) {
            let lowest = s.gives(&[Step::Lowest { within, conditions: conditions.into() }]).unwrap();
            let clause = s.terms.any(lowest);
            assert!(s.holds(clause), "{within:?} {conditions:?}");
        }
    }
}

#[test]
fn the_lowest_point_is_where_no_move_lowers_the_number_and_stays_within() {
    let mut s = Service::new(true);
    let lowest =
        |within: Formula, condition: Formula| [Step::Lowest { within, conditions: [condition].into() }];
    let can_serve = s.terms.and([s.asked, s.asked]);
    let unstoppable = s.terms.always(can_serve);
    assert_eq!(s.gives(&lowest(Formula::TRUE, s.asked)), Some(vec![Formula::FALSE, !unstoppable]));
    let always_served = s.terms.always(s.served);
    assert_eq!(s.gives(&lowest(!s.served, s.asked)), Some(vec![s.served, !always_served]), "`serve` leaves");
    let modal = s.terms.diamond(s.step, Formula::TRUE);
    for spoilt in [s.stranger, modal] {
        assert_eq!(s.gives(&lowest(Formula::TRUE, spoilt)), None);
        assert_eq!(s.gives(&lowest(spoilt, s.asked)), None);
    }
    let outside_a_protocol = s.theory.lemmas(&mut s.terms, &lowest(Formula::TRUE, s.asked), None, &|| false);
    assert!(outside_a_protocol.is_err());
}

#[test]
fn what_meanings_imply_takes_a_verdict_of_the_theory() {
    let mut terms = Terms::default();
    let [on, off, p, q] = ["on", "off", "p", "q"].map(|name| terms.atom(name));
    let moves = vec![Move { action: terms.action("go"), guard: !on, enters: vec![on], leaves: vec![] }];
    let meanings = vec![Meaning { state: on, formula: p }, Meaning { state: off, formula: q }];
    let system = System::new(&mut terms, vec![on, off], moves, meanings.clone()).unwrap();
    let follows = terms.formula(Node::Follows { conclusion: q, from_meanings: true });
    let (claim, p_gives_q) = (terms.any([!on, follows]), !terms.and([p, !q]));
    let theory = Theory::new(terms, vec![p_gives_q], Vec::new()).unwrap().with_system(Some(system));
    let judge = |answers: &Answers, goal: Formula, is_proof: bool| {
        let mut terms = theory.terms().clone();
        let always = terms.always(goal);
        let proof = match is_proof {
            true => vec![walk(!always, &[]), Step::Reach { formula: goal, premise: 0 }],
            false => vec![walk(always, &[0])],
        };
        theory.judge(&mut terms, goal, &proof, answers, &|| false).ok()
    };
    let (mut answers, mut terms) = (theory.empty_answers(), theory.terms().clone());
    let question = |meanings: &[usize]| Question { meanings: meanings.to_vec(), conclusion: q };
    assert!(judge(&answers, claim, true).is_none() && judge(&answers, follows, false).is_none());

    let proved = theory.prove(&mut terms, p_gives_q, &[Step::Axiom(0)], &|| false).unwrap();
    let bare = !terms.and(question(&[]).denial(&meanings));
    let blank = Model { worlds: vec![ModelWorld::default()], sets: Vec::new(), listed: None };
    let refuted = theory.refute(&mut terms, bare, &blank, &[], &|| false).unwrap();
    assert!(
        theory.record_answer(&mut answers, question(&[]), &mut terms, Ok(&proved)).is_err(),
        "another question"
    );
    assert!(theory.record_answer(&mut answers, question(&[0]), &mut terms, Err(&refuted)).is_err());
    assert!(
        theory.record_answer(&mut answers, question(&[2]), &mut terms, Ok(&proved)).is_err(),
        "no such meaning"
    );
    assert!(
        theory.record_answer(&mut answers, question(&[0]), &mut terms.clone(), Ok(&proved)).is_err(),
        "another table"
    );

    theory.record_answer(&mut answers, question(&[]), &mut terms, Err(&refuted)).unwrap();
    assert!(judge(&answers, claim, true).is_none(), "more meanings may imply more");
    assert!(judge(&answers, follows, false).unwrap().is_err());
    theory.record_answer(&mut answers, question(&[0]), &mut terms, Ok(&proved)).unwrap();
    assert_eq!(Vec::from_iter(judge(&answers, claim, true).unwrap().unwrap().laws()), [&Law::Axiom(0)]);
    assert!(judge(&answers, follows, true).is_none(), "fewer may not");
}

#[test]
fn a_walk_refutes_no_disjunction_that_has_a_formula_and_its_negation() {
    let mut s = Service::new(false);
    let excluded_middle = s.terms.any([s.served, !s.served]);
    assert!(!s.walks(excluded_middle, &[0]) && !s.walks(excluded_middle, &[1]));
}

#[test]
fn an_answer_must_be_in_the_theorys_own_terms() {
    let (s, other) = (Service::new(false), Service::new(true));
    let blank = Model {
        listed: None,
        worlds: vec![ModelWorld { atoms: vec![s.served], ..ModelWorld::default() }],
        sets: Vec::new(),
    };
    let records = |owner: &Theory, judge: &Theory, conclusion: &dyn Fn(&mut Terms) -> Formula| {
        let mut terms = judge.terms().clone();
        let question = Question { meanings: Vec::new(), conclusion: conclusion(&mut terms) };
        let goal = !terms.and(question.denial(&[]));
        let refuted = judge.refute(&mut terms, goal, &blank, &[], &|| false).unwrap();
        s.theory.record_answer(&mut owner.empty_answers(), question, &mut terms, Err(&refuted)).is_ok()
    };
    assert!(records(&s.theory, &s.theory, &|_| s.lost));
    assert!(!records(&other.theory, &s.theory, &|_| s.lost));
    assert!(!records(&s.theory, &other.theory, &|_| s.lost));
    assert!(!records(&s.theory, &s.theory, &|terms| terms.atom("new")), "its id means nothing elsewhere");
}

#[test]
fn a_theory_takes_no_terms_that_have_grown_apart_from_its_own() {
    let s = Service::new(false);
    let accepts =
        |terms: &Terms| s.theory.prove(&mut terms.clone(), s.served, &[Step::Axiom(0)], &|| false).is_ok();
    assert!(accepts(&s.terms));
    let growths: [&dyn Fn(&mut Terms); 3] =
        [&|terms| _ = terms.symbol("new"), &|terms| _ = terms.boxed(s.ask, s.stranger), &|terms| {
            _ = terms.program(ProgramNode::Star(s.ask))
        }];
    for grow in growths {
        let mut terms = s.terms.clone();
        grow(&mut terms);
        assert!(!accepts(Theory::new(terms, Vec::new(), Vec::new()).unwrap().terms()));
    }
}
