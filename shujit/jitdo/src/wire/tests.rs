//! Seeded properties of frames and messages.

use std::time::Duration;

use fastrand::Rng;

use super::*;

const ROUNDS: usize = 20_000;

fn sample() -> Request<'static> {
    let (node, member) = (NodeId(7), Member { class: b"Box", name: b"grow", descriptor: b"(LBox;)V" });
    let id = ObjectId { home: node, serial: 300 };
    let home = Some(Home { address: Address { host: "::1".into(), port: 4000 }, is_dialable: true });
    let source = ClassSource::Program { space: SpaceId { origin: node, serial: 1 }, digest: [9; 16] };
    let parcel = Parcel {
        values: vec![Datum::Item(0), Datum::Null, Datum::Long(i64::MIN), Datum::Double(f64::NAN.to_bits())],
        items: vec![
            Item::Lent(Loan { id, home, class: 0, interfaces: vec![0], hash: -1, length: 0 }),
            Item::Copy(0, vec![Datum::Item(1), Datum::Int(-1)]),
            Item::Text(b"caf\xc3\xa9".into()),
            Item::Yours(id),
        ],
        classes: vec![ClassName { element: b"Box", dimensions: 2, source }],
        pressure: Pressure::Rising,
        bulk: &[1, 2, 3],
    };
    Request { operation: Operation::On(id, Action::Call(member)), is_interrupted: true, parcel }
}

fn frames_of(stream: &[u8], mut piece_length: impl FnMut() -> usize) -> Result<(Vec<Frame>, bool), Malformed> {
    let (mut frames, mut complete, mut rest) = (Frames::default(), Vec::new(), stream);
    while !rest.is_empty() {
        let piece = rest.split_off(..piece_length().min(rest.len())).unwrap();
        frames.feed(piece, &mut complete)?;
    }
    Ok((complete, frames.is_midway()))
}

fn body_of(frame: &[u8]) -> Vec<u8> {
    frames_of(frame, || usize::MAX).unwrap().0[0].rest().to_vec()
}

#[test]
fn frames_survive_any_cutting_of_the_stream() {
    let mut random = Rng::with_seed(1);
    for _ in 0..ROUNDS / 100 {
        let contents: Vec<Vec<u8>> = (0..5).map(|_| vec![random.u8(..); random.usize(..400)]).collect();
        let mut stream: Vec<u8> = contents.iter().flat_map(|content| encode(content).unwrap()).collect();
        let is_cut_short = random.bool();
        stream.truncate(stream.len() - usize::from(is_cut_short));
        let (frames, is_midway) = frames_of(&stream, || random.usize(..50)).unwrap();
        let received: Vec<Vec<u8>> = frames.iter().map(|frame| decode(frame.rest()).unwrap()).collect();
        assert_eq!((&received[..], is_midway), (&contents[..5 - usize::from(is_cut_short)], is_cut_short));
    }
}

#[test]
fn an_oversized_frame_is_refused_on_both_sides() {
    let announcing = |length: usize| frames_of(&(length as u32).to_le_bytes(), || 1).map(|(_, is_midway)| is_midway);
    assert_eq!(announcing(MAX_FRAME_BYTES), Ok(true));
    assert!(announcing(MAX_FRAME_BYTES + 1).unwrap_err().to_string().contains("exceeds the limit"));
    let too_much = vec![0; MAX_FRAME_BYTES];
    assert!(encode(&Parcel { bulk: &too_much, ..Parcel::default() }).is_err());
}

#[test]
fn a_message_decodes_only_when_whole_and_alone() {
    let body = body_of(&encode(&sample()).unwrap());
    assert_eq!(decode(&body), Ok(sample()));
    (0..body.len()).for_each(|length| assert!(decode::<Request<'_>>(&body[..length]).is_err()));
    assert!(decode::<Request<'_>>(&[&body[..], &[0]].concat()).is_err());
}

#[test]
fn a_damaged_message_is_refused_or_is_another_message() {
    let wait = Operation::On(ObjectId { home: NodeId(1), serial: 2 }, Action::Wait(Some(Duration::MAX)));
    let originals = [sample(), Request { operation: wait, ..sample() }].map(|it| body_of(&encode(&it).unwrap()));
    let (mut random, mut refused) = (Rng::with_seed(2), 0);
    for round in 0..ROUNDS {
        let mut body = originals[round % 2].clone();
        for _ in 0..random.usize(1..4) {
            let position = random.usize(..body.len());
            match random.u8(..3) {
                0 => body[position] = random.u8(..),
                1 => drop(body.remove(position)),
                // The start of a huge length.
                _ => drop(body.splice(position..position, [u8::MAX; 4])),
            }
        }
        match decode::<Request<'_>>(&body) {
            Ok(other) => assert_eq!(decode(&body_of(&encode(&other).unwrap())), Ok(other)),
            Err(_) => refused += 1,
        }
    }
    assert!((ROUNDS / 2..ROUNDS).contains(&refused), "{refused}");
}
