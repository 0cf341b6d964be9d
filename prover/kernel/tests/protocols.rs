//! The rules for protocols: steps that they accept, beside near misses that they must reject.

mod common;

use anml_kernel::{
    Answers, Definition, Formula, Law, Meaning, Model, ModelWorld, Move, Node, Program, ProgramNode,
    Question, Rejection, Step, System, Terms, Theory, Write,
};
use common::{Bench, making, walk, walk_from};

struct Names {
    asked: Formula,
    served: Formula,
    lost: Formula,
    stranger: Formula,
    ask: Program,
    serve: Program,
    step: Program,
}

/// `ask` (move 0), then `serve` (1). Move 2 is a `serve` that never fires, and `again` (3) loops.
fn service(loops: bool) -> (Bench, Names) {
    let mut terms = Terms::default();
    let [asked, served, lost, stranger] =
        ["asked", "served", "lost", "stranger"].map(|name| terms.atom(name));
    let [ask, serve, again] = ["ask", "serve", "again"].map(|name| terms.action(name));
    let mut moves = vec![
        making(ask, terms.and([!asked, !served]), &[asked]),
        making(serve, asked, &[served, !asked]),
        making(serve, lost, &[asked, !lost]),
    ];
    moves.extend(loops.then(|| making(again, served, &[!served])));
    let definition = Definition::plain(&mut terms, vec![asked, served, lost], moves);
    let step = terms.program(ProgramNode::Step);
    (
        Bench::with_axioms(terms, vec![served], definition),
        Names { asked, served, lost, stranger, ask, serve, step },
    )
}

#[test]
fn a_move_is_an_action_over_basic_states() {
    let mut terms = Terms::default();
    let ([on, stranger], go) = (["on", "stranger"].map(|name| terms.atom(name)), terms.action("go"));
    let is_accepted = |terms: &mut Terms, states: Vec<Formula>, only: Move| {
        let definition = Definition::plain(terms, states, vec![only]);
        System::new(terms, definition).is_ok()
    };
    let good = making(go, !on, &[on]);
    assert!(is_accepted(&mut terms, vec![on], good.clone()));
    for states in [vec![on, !stranger], vec![on, terms.and([on, stranger])]] {
        assert!(!is_accepted(&mut terms, states, good.clone()));
    }
    for spoilt in [
        Move { guard: stranger, ..good.clone() },
        Move { guard: terms.boxed(go, on), ..good.clone() },
        making(go, !on, &[stranger]),
        Move { writes: vec![Write { bit: !on, value: Formula::FALSE }], ..good.clone() },
        Move { action: terms.program(ProgramNode::Step), ..good.clone() },
    ] {
        assert!(!is_accepted(&mut terms, vec![on], spoilt));
    }
}

#[test]
fn reach_needs_the_claim_in_every_reachable_state() {
    let (mut s, the) = service(false);
    let (apart, halts) = (!s.terms.and([the.asked, the.served]), s.halts());
    let (serving_serves, stepping_serves) =
        (s.terms.boxed(the.serve, the.served), s.terms.boxed(the.step, the.served));
    for goal in [!the.lost, apart, halts, serving_serves] {
        assert!(s.holds(goal));
    }
    assert!(!s.holds(!the.served), "the last state counts");
    assert!(!s.holds(stepping_serves), "so does the first");
    assert!(!s.holds(!the.stranger));

    let at_start_only = [walk(the.served, &[]), Step::Reach { formula: !the.served, premise: 0 }];
    assert!(s.gives(&at_start_only[..1]).is_some() && s.gives(&at_start_only).is_none());
    let another = [s.by_states(!the.lost)[0].clone(), Step::Reach { formula: !the.served, premise: 0 }];
    assert_eq!(s.gives(&another), None);
    let proof = s.by_states(!the.lost);
    assert_eq!(s.judge(!the.served, &proof), Err(Rejection::WrongConclusion));
}

#[test]
fn protocols_and_axioms_do_not_mix() {
    let (mut s, the) = service(false);
    assert_eq!(s.gives(&[Step::Axiom(0)]), None);
    let ranking = Step::Ranking {
        within: Formula::TRUE,
        conditions: [the.asked].into(),
        ranks: [0; 3].into(),
        premise: 0,
    };
    let settling = Step::Settling { conditions: [].into(), ranks: [None; 3].into(), premise: 0 };
    for step in [
        Step::Flatten(the.asked),
        Step::Keep(the.asked),
        walk(the.asked, &[]),
        walk_from(&[], the.asked, &[]),
        ranking,
        settling,
    ] {
        assert!(s.theory.lemmas(&mut s.terms, &[Step::Axiom(0), step], None, &|| false).is_err());
    }
    let (proof, foreign) = (s.by_states(!the.lost), service(false).0.theory.empty_answers());
    assert!(s.theory.judge(&mut s.terms, !the.lost, &proof, &foreign, &|| false).is_err());
}

#[test]
fn a_walk_takes_possible_moves_to_a_failure() {
    let (mut s, the) = service(false);
    let never_served = s.terms.always(!the.served);
    assert_eq!(s.judge(!the.served, &[walk(never_served, &[1, 0, 1, 1, 0])]), Ok(false));
    assert_eq!(s.judge(!the.lost, &[walk(never_served, &[1, 0, 1, 1, 0])]), Err(Rejection::WrongConclusion));
    assert!(!s.walks(never_served, &[1, 0, 0]), "it ends too soon");
    for impossible in [&[1, 1, 0][..], &[1, 0, 1, 0], &[1, 0, 1, 2], &[1, 7], &[2]] {
        assert!(!s.walks(never_served, impossible), "{impossible:?}");
    }
    let (no_ask, no_serve) =
        (s.terms.boxed(the.ask, Formula::FALSE), s.terms.boxed(the.serve, Formula::FALSE));
    assert!(s.walks(no_ask, &[0]));
    assert!(!s.walks(no_serve, &[0]), "the move has another action");
    let can_ask = s.terms.diamond(the.ask, Formula::TRUE);
    assert!(!s.walks(can_ask, &[0]), "one move refutes no diamond");
    let (false_or, true_or) = (s.terms.any([the.served, no_ask]), s.terms.any([!the.served, no_ask]));
    assert!(s.walks(false_or, &[1, 0]));
    assert!(!s.walks(true_or, &[1, 0]), "the other disjunct holds");
}

#[test]
fn a_walk_refutes_halting_only_by_coming_back() {
    let (mut s, _) = service(true);
    let halts = s.halts();
    assert!(s.walks(halts, &[0, 0, 0, 1, 0, 3]));
    assert!(!s.walks(!halts, &[0, 0, 0, 1, 0, 3]));
    let (mut s, _) = service(false);
    let halts = s.halts();
    for path in [&[][..], &[0], &[0, 0], &[0, 0, 0, 1]] {
        assert!(!s.walks(halts, path), "{path:?}");
    }
}

#[test]
fn flatten_says_the_same_without_modalities() {
    for loops in [false, true] {
        let (mut s, the) = service(loops);
        let (tested, twice) = (
            s.terms.program(ProgramNode::Test(the.asked)),
            s.terms.program(ProgramNode::Sequence(the.step, the.serve)),
        );
        let either = s.terms.program(ProgramNode::Choice([the.ask, tested].into()));
        for program in [the.ask, the.serve, the.step, tested, twice, either] {
            let begun = s.terms.any([the.asked, the.served]);
            // `again` enters nothing, and so leads back to the start.
            for body in [
                Formula::FALSE,
                the.asked,
                !the.asked,
                the.served,
                !the.served,
                begun,
                s.initial(),
                !s.initial(),
            ] {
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
    let (mut s, the) = service(false);
    let agent = s.terms.symbol("i");
    for refused in [
        s.terms.always(the.asked),
        s.halts(),
        s.terms.formula(Node::Believes(agent, the.asked)),
        s.terms.boxed(the.ask, the.stranger),
    ] {
        assert_eq!(s.gives(&[Step::Flatten(refused)]), None);
    }
}

#[test]
fn keep_asks_for_every_move_that_writes_the_formula() {
    let (mut s, the) = service(true);
    let apart = !s.terms.and([the.asked, the.served]);
    for (formula, is_kept) in
        [(!the.lost, true), (apart, true), (!the.served, false), (the.served, false), (the.asked, false)]
    {
        let clause = s.gives(&[Step::Keep(formula)]).unwrap();
        assert_eq!([clause[0], clause[2]], [!formula, s.terms.boxed(the.step, formula)]);
        let (whole, upkeep) = (s.terms.any(clause.clone()), s.terms.any([!formula, !clause[1]]));
        assert!(s.holds(whole));
        assert_eq!(s.holds(upkeep), is_kept);
    }
    for refused in [s.terms.boxed(the.ask, the.asked), the.stranger] {
        assert_eq!(s.gives(&[Step::Keep(refused)]), None);
    }
}

#[test]
fn a_ranking_must_fall_with_every_move() {
    let (mut s, the) = service(false);
    let (fresh, waiting) = (s.terms.and([!the.asked, !the.served]), !the.served);
    assert!(s.ranks(&[fresh, waiting], &[0, 1, 0]));
    assert!(s.ranks(&[fresh, the.asked], &[0, 1, 1]), "a later condition may rise");
    assert!(!s.ranks(&[the.asked, fresh], &[1, 0, 0]), "an earlier one may not");
    assert!(!s.ranks(&[fresh, waiting], &[1, 1, 0]), "it stays true");
    assert!(!s.ranks(&[fresh, waiting], &[0, 0, 0]), "it was false already");
    assert!(!s.ranks(&[fresh, waiting], &[0, 1]), "a move has no rank");
    assert!(!s.ranks(&[fresh, waiting], &[0, 1, 2]), "no such condition");
    let mut unrelated = s.by_states(!the.lost);
    unrelated.push(Step::Ranking {
        within: Formula::TRUE,
        conditions: [fresh, waiting].into(),
        ranks: [0, 1, 0].into(),
        premise: 1,
    });
    assert_eq!(s.gives(&unrelated), None);

    let (mut s, the) = service(true);
    let conditions = [s.terms.and([!the.asked, !the.served]), the.asked, the.served];
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        for code in 0..81 {
            let ranks = [1, 3, 9, 27].map(|digit| code / digit % 3);
            assert!(!s.ranks(&order.map(|at| conditions[at]), &ranks), "nothing ranks a loop");
        }
    }
}

#[test]
fn a_ranking_within_a_condition_speaks_only_of_the_moves_from_there() {
    let (mut s, the) = service(true);
    let conditions = [Formula::FALSE, s.terms.and([!the.asked, !the.served]), the.asked];
    let test = s.terms.program(ProgramNode::Test(!the.served));
    let confined = s.terms.program(ProgramNode::Sequence(test, the.step));
    let proof = s.ranking(!the.served, &conditions, &[1, 2, 0, 0]);
    assert_eq!(s.gives(&proof), Some(vec![s.terms.formula(Node::Halts(confined))]));
    for (within, ranks, why) in [
        (!the.lost, &[1, 2, 0, 0][..], "`again` can fire there"),
        (!the.served, &[1, 0, 0, 0], "so can `serve`"),
        (!the.served, &[1, 2, 0], "a move has no rank"),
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
    let (mut s, the) = service(true);
    let fresh = s.terms.and([!the.asked, !the.served]);
    let conditions = [fresh, the.asked, the.served];
    let rest = s.terms.and([!fresh, !the.asked]);
    assert_eq!(s.settles(&conditions, &[Some(0), Some(1), None, None]), Some(vec![!s.terms.always(!rest)]));
    assert_eq!(s.settles(&conditions, &[Some(0), Some(1), None, Some(2)]), None, "these make a loop");
    assert_eq!(s.settles(&conditions, &[Some(0), Some(2), None, None]), None, "its condition does not fall");
    assert_eq!(s.settles(&conditions, &[Some(0), Some(1), None]), None, "a move is not listed");
    assert_eq!(s.settles(&conditions, &[Some(0), Some(3), None, None]), None, "no such condition");
    let mut unrelated = s.by_states(!the.lost);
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
    let (mut s, the) = service(false);
    let fresh = s.terms.and([!the.asked, !the.served]);
    let halts = s.halts();
    let proof = s.falling(Formula::TRUE, &[fresh, the.asked]);
    assert_eq!(s.gives(&proof), Some(vec![halts]));
    let modal = s.terms.diamond(the.step, Formula::TRUE);
    for (conditions, why) in [
        (vec![the.asked, fresh], "a higher bit rises"),
        (vec![fresh], "a move writes a bit and leaves it false"),
        (vec![!the.served], "a move writes no bit"),
        (vec![], "nothing can fall"),
        (vec![fresh, the.asked, the.stranger], "that is no state"),
        (vec![fresh, modal], "that is not about the present state"),
    ] {
        let proof = s.falling(Formula::TRUE, &conditions);
        assert_eq!(s.gives(&proof), None, "{why}");
    }

    let (mut s, the) = service(true);
    let fresh = s.terms.and([!the.asked, !the.served]);
    let mut proof = s.falling(!the.served, &[fresh, the.asked]);
    let confined = s.terms.step_within(!the.served);
    assert_eq!(s.gives(&proof), Some(vec![s.terms.formula(Node::Halts(confined))]));
    proof[4] = Step::Falling { within: Formula::TRUE, conditions: [fresh, the.asked].into(), premise: 3 };
    assert_eq!(s.gives(&proof), None, "the premise is of fewer states");
    proof[4] = Step::Falling { within: !the.served, conditions: [fresh].into(), premise: 3 };
    assert_eq!(s.gives(&proof), None, "the premise is of another number");
}

#[test]
fn no_number_falls_round_a_loop_and_each_has_a_lowest_point() {
    let (mut s, the) = service(true);
    let fresh = s.terms.and([!the.asked, !the.served]);
    let bits = [fresh, !fresh, the.asked, !the.asked, the.served, !the.served];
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
    let (mut s, the) = service(true);
    let lowest =
        |within: Formula, condition: Formula| [Step::Lowest { within, conditions: [condition].into() }];
    let can_serve = s.terms.and([the.asked, the.asked]);
    let unstoppable = s.terms.always(can_serve);
    assert_eq!(s.gives(&lowest(Formula::TRUE, the.asked)), Some(vec![Formula::FALSE, !unstoppable]));
    let always_served = s.terms.always(the.served);
    assert_eq!(
        s.gives(&lowest(!the.served, the.asked)),
        Some(vec![the.served, !always_served]),
        "`serve` leaves"
    );
    let modal = s.terms.diamond(the.step, Formula::TRUE);
    for spoilt in [the.stranger, modal] {
        assert_eq!(s.gives(&lowest(Formula::TRUE, spoilt)), None);
        assert_eq!(s.gives(&lowest(spoilt, the.asked)), None);
    }
    let outside_a_protocol =
        s.theory.lemmas(&mut s.terms, &lowest(Formula::TRUE, the.asked), None, &|| false);
    assert!(outside_a_protocol.is_err());
}

#[test]
fn what_meanings_imply_takes_a_verdict_of_the_theory() {
    let mut terms = Terms::default();
    let [on, off, p, q] = ["on", "off", "p", "q"].map(|name| terms.atom(name));
    let moves = vec![making(terms.action("go"), !on, &[on])];
    let meanings = vec![Meaning { state: on, formula: p }, Meaning { state: off, formula: q }];
    let definition =
        Definition { meanings: meanings.clone(), ..Definition::plain(&mut terms, vec![on, off], moves) };
    let follows = terms.formula(Node::Follows { conclusion: q, from_meanings: true });
    let (claim, p_gives_q) = (terms.any([!on, follows]), !terms.and([p, !q]));
    let theory = Bench::with_axioms(terms, vec![p_gives_q], definition).theory;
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
    let (mut s, the) = service(false);
    let excluded_middle = s.terms.any([the.served, !the.served]);
    assert!(!s.walks(excluded_middle, &[0]) && !s.walks(excluded_middle, &[1]));
}

#[test]
fn an_answer_must_be_in_the_theorys_own_terms() {
    let ((s, the), (other, _)) = (service(false), service(true));
    let blank = Model {
        listed: None,
        worlds: vec![ModelWorld { atoms: vec![the.served], ..ModelWorld::default() }],
        sets: Vec::new(),
    };
    let records = |owner: &Theory, judge: &Theory, conclusion: &dyn Fn(&mut Terms) -> Formula| {
        let mut terms = judge.terms().clone();
        let question = Question { meanings: Vec::new(), conclusion: conclusion(&mut terms) };
        let goal = !terms.and(question.denial(&[]));
        let refuted = judge.refute(&mut terms, goal, &blank, &[], &|| false).unwrap();
        s.theory.record_answer(&mut owner.empty_answers(), question, &mut terms, Err(&refuted)).is_ok()
    };
    assert!(records(&s.theory, &s.theory, &|_| the.lost));
    assert!(!records(&other.theory, &s.theory, &|_| the.lost));
    assert!(!records(&s.theory, &other.theory, &|_| the.lost));
    assert!(!records(&s.theory, &s.theory, &|terms| terms.atom("new")), "its id means nothing elsewhere");
}

#[test]
fn a_theory_takes_no_terms_that_have_grown_apart_from_its_own() {
    let (s, the) = service(false);
    let accepts =
        |terms: &Terms| s.theory.prove(&mut terms.clone(), the.served, &[Step::Axiom(0)], &|| false).is_ok();
    assert!(accepts(&s.terms));
    let growths: [&dyn Fn(&mut Terms); 3] =
        [&|terms| _ = terms.symbol("new"), &|terms| _ = terms.boxed(the.ask, the.stranger), &|terms| {
            _ = terms.program(ProgramNode::Star(the.ask))
        }];
    for grow in growths {
        let mut terms = s.terms.clone();
        grow(&mut terms);
        assert!(!accepts(Theory::new(terms, Vec::new(), Vec::new()).unwrap().terms()));
    }
}
