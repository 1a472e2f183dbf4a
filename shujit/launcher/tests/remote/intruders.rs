//! Peers of the test's own making that lack the secret, or that have it and talk nonsense.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, Instant};

use fastrand::Rng;
use shujit_jitdo::net::{Channel, Credentials, Receiver, Secret};
use shujit_jitdo::wire::*;

use crate::harness::{Home, Node, error_of, output_of};

const PATIENCE: Duration = Duration::from_secs(120);
const OWN_ID: NodeId = NodeId(1);

/// A peer that has the secret, and speaks the protocol by hand.
struct Peer {
    channel: Channel,
    receiver: Receiver,
}

impl Peer {
    fn connect(home: &Home, node: &Node) -> Self {
        let tls = Credentials::new(&Secret::load_or_create(&home.secret_file()).unwrap()).client();
        let channel =
            Channel::establish(TcpStream::connect(&node.address).unwrap().into(), tls, Instant::now() + PATIENCE);
        let mut peer = Self { channel: channel.unwrap(), receiver: Receiver::default() };
        peer.channel.send(&encode(&Hello { node: OWN_ID, port: None }).unwrap()).unwrap();
        peer.channel.receive_first(&mut peer.receiver, Instant::now() + PATIENCE).unwrap();
        peer
    }

    /// Sends `bytes`, and gives the next reply, or `None` if the node closes the connection.
    fn exchange(&mut self, bytes: &[u8]) -> Option<Frame> {
        self.channel.send(bytes).ok()?;
        loop {
            let received = self.channel.receive_first(&mut self.receiver, Instant::now() + PATIENCE);
            let mut frame =
                received.inspect_err(|error| assert_ne!(error.kind(), std::io::ErrorKind::TimedOut)).ok()?;
            if let Envelope::Reply(_) = frame.take().unwrap() {
                return Some(frame);
            }
        }
    }

    fn call(&mut self, operation: Operation<'_>, parcel: Parcel<'_>) -> Option<Frame> {
        self.exchange(&encode(&(request(), Request { operation, is_interrupted: false, parcel })).unwrap())
    }

    /// Makes an instance or an array of a library class.
    fn create(&mut self, class: ClassName<'_>) -> ObjectId {
        let values = [Datum::Item(0), Datum::Int(4)][..=class.dimensions.into()].to_vec();
        let parcel = Parcel { values, items: vec![Item::Class(0)], classes: vec![class], ..Parcel::default() };
        match &decode::<Reply<'_>>(self.call(Operation::Create, parcel).unwrap().rest()).unwrap().parcel.items[..] {
            [Item::Lent(loan)] => loan.id,
            other => panic!("{other:?}"),
        }
    }
}

/// Each call is a logical thread's first, so none waits behind another.
fn request() -> Envelope {
    Envelope::Request(CallId { strand: StrandId { origin: OWN_ID, serial: fastrand::u64(..) }, serial: 0 })
}

fn library(element: &'static str, dimensions: u8) -> ClassName<'static> {
    let source = if element.contains('/') { ClassSource::Library } else { ClassSource::Primitive };
    ClassName { element: element.as_bytes(), dimensions, source }
}

fn serves(home: &Home, node: &Node) {
    assert_eq!(output_of(home.program().args(["Visit", &node.address])), format!("{}\n", node.address));
}

#[test]
fn another_secret_is_refused_by_name() {
    let (home, other) = (Home::new(), Home::new());
    let node = home.start_node(&[]);
    assert_eq!(home.secret_file().metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let error = error_of(other.program().args(["Visit", &node.address]));
    assert!(error.contains(&format!("JitdoException: cannot connect to {}: authentication", node.address)), "{error}");
    serves(&home, &node);
}

#[test]
fn strangers_are_dropped_and_keep_nobody_out() {
    let home = Home::new();
    let node = home.start_node(&[]);
    let mut plain = TcpStream::connect(&node.address).unwrap();
    plain.write_all(&encode(&Hello { node: OWN_ID, port: None }).unwrap()).unwrap();
    let silent: Vec<TcpStream> = (0..100).map(|_| TcpStream::connect(&node.address).unwrap()).collect();
    serves(&home, &node);
    for mut dropped in [&plain, &silent[0]] {
        const ALERT_BYTES: usize = 7;
        let mut answer = Vec::new();
        dropped.set_read_timeout(Some(PATIENCE)).unwrap();
        let ending = dropped.read_to_end(&mut answer).map_err(|error| error.kind());
        assert!(matches!(ending, Ok(..=ALERT_BYTES) | Err(std::io::ErrorKind::ConnectionReset)), "{ending:?}");
    }
}

#[test]
fn a_malformed_message_closes_its_connection_only() {
    let home = Home::new();
    let node = home.start_node(&[]);
    let mut bystander = Peer::connect(&home, &node);
    let array = bystander.create(library("int", 1));
    let framed = |operation, values| {
        let parcel = Parcel { values, ..Parcel::default() };
        encode(&(request(), Request { operation, is_interrupted: false, parcel })).unwrap()
    };
    let Envelope::Request(unknown) = request() else { unreachable!() };
    let faults = [
        (MAX_FRAME_BYTES as u32 + 1).to_le_bytes().to_vec(),
        vec![0; 4],
        encode(&[u8::MAX; 8]).unwrap(),
        encode(&(request(), [u8::MAX; 8])).unwrap(),
        encode(&(Envelope::Notice, [u8::MAX; 8])).unwrap(),
        encode(&Envelope::Reply(unknown)).unwrap(),
        framed(Operation::Create, vec![Datum::Item(9)]),
        framed(Operation::On(array, Action::Get(Variable::Element(4))), vec![]),
        framed(Operation::On(array, Action::Put(Variable::Element(0))), vec![Datum::Long(1)]),
        framed(Operation::On(array, Action::Write(0, 4)), vec![]),
    ];
    for fault in faults {
        assert!(Peer::connect(&home, &node).exchange(&fault).is_none(), "{fault:?}");
    }
    let reply = bystander.exchange(&framed(Operation::On(array, Action::Get(Variable::Element(0))), vec![])).unwrap();
    assert_eq!(decode::<Reply<'_>>(reply.rest()).unwrap().parcel.values, [Datum::Int(0)]);
}

fn random_parcel(random: &mut Rng, targets: &[ObjectId]) -> Parcel<'static> {
    let names = ["int", "void", "java/lang/Byte", "java/lang/Object", "java/lang/Error", "java/lang/Number", "no/Such"];
    let datum = |random: &mut Rng| {
        let choices =
            [Datum::Void, Datum::Null, Datum::Int(random.i32(-1..300)), Datum::Long(1), Datum::Item(random.u32(..3))];
        random.choice(choices).unwrap()
    };
    let data = |random: &mut Rng, most| (0..random.usize(..=most)).map(|_| datum(random)).collect::<Vec<_>>();
    let item = |random: &mut Rng| {
        let (class, id) = (random.u32(..2), ObjectId { home: OWN_ID, serial: random.u64(..) });
        let (interfaces, length) = (vec![1; random.usize(..2)], random.i32(-1..2));
        let choices = [
            Item::Yours(*random.choice(targets).unwrap()),
            Item::Text(vec![random.u8(..); 3].into()),
            Item::Class(class),
            Item::Boxed(class, datum(random)),
            Item::Constant(class, b"A".into()),
            Item::Copy(class, data(random, 4)),
            Item::Primitives(class, vec![1; random.usize(..9)].into()),
            // As an array it would be read, by a call that this peer never answers.
            Item::Lent(Loan { id, home: None, class: 2, interfaces, hash: 1, length }),
        ];
        random.choice(choices).unwrap()
    };
    let classes = [2, 2, 1].map(|limit| library(random.choice(names).unwrap(), random.u8(..limit))).into();
    let items = (0..random.usize(..3)).map(|_| item(random)).collect();
    Parcel { values: data(random, 2), items, classes, pressure: Pressure::Low, bulk: &[0; 8][..random.usize(..=8)] }
}

#[test]
fn requests_that_make_no_sense_never_bring_a_node_down() {
    let home = Home::new();
    let node = home.start_node(&["-Djitdo.timeout=600"]);
    let mut holder = Peer::connect(&home, &node);
    let classes = [library("int", 1), library("java/lang/String", 1), library("java/util/ArrayList", 0)];
    let targets = classes.map(|class| holder.create(class));
    let member = |name, descriptor| Member { class: b"java/util/ArrayList", name, descriptor };
    let (mut random, mut peer, mut answered) = (Rng::with_seed(3), Peer::connect(&home, &node), 0);
    for _ in 0..1500 {
        let (start, count) = (random.u32(..5), random.choice([0, 1, 2, u32::MAX]).unwrap());
        let fields =
            [member(b"elementData", b"[Ljava/lang/Object;"), member(b"DEFAULT_CAPACITY", b"I")].map(Variable::Field);
        let variable = random.choice([Variable::Element(start), fields[0], fields[1]]).unwrap();
        let actions = [
            Action::Get(variable),
            Action::Put(variable),
            Action::CompareAndExchange(variable),
            Action::Call(member(b"add", b"(Ljava/lang/Object;)Z")),
            Action::Bulk(member(b"fill", b"([II)V")),
            Action::Read(start, count),
            Action::Write(start, count),
            Action::CopyTo(start, 0, count),
            Action::Unlock,
            Action::Wait(None),
        ];
        let on_target = Operation::On(random.choice(targets).unwrap(), random.choice(actions).unwrap());
        let operation = if random.u8(..8) == 0 { Operation::Create } else { on_target };
        match peer.call(operation, random_parcel(&mut random, &targets)) {
            Some(_) => answered += 1,
            None => peer = Peer::connect(&home, &node),
        }
    }
    assert!(answered > 100, "{answered}");
    serves(&home, &node);
}
