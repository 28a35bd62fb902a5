//! One GPU thread, as a coroutine that stops wherever it must wait for others.

use corosensei::{Coroutine, CoroutineResult, Yielder, stack::DefaultStack};
use std::{
    cell::{Cell, RefCell},
    mem,
    panic::Location,
    rc::Rc,
};
use warpfold::{
    backend::{Machine, Place, Thread, Word},
    block::Block,
};

/// Unoptimised kernels have large frames. Pages that a fiber never touches cost nothing.
const STACK_BYTES: usize = 2 << 20;

thread_local! {
    /// Mapping a stack takes far longer than most threads run.
    static SPARE_STACKS: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
}

pub type Site = &'static Location<'static>;

/// Why a thread is not running.
#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Ready,
    /// It polls memory, and may go on at any time.
    Paused,
    AtWarpCollective(Site),
    AtBarrier(Site),
    Exited,
}

/// What a warp's lanes bring to a collective, and what they take from it. A quick lane may bring its next word before a
/// slow one has taken the last.
pub struct Exchange {
    brought: [Cell<Word>; 32],
    taken: Cell<[Word; 32]>,
}

impl Exchange {
    pub fn new() -> Self {
        Self { brought: [const { Cell::new(Word::uninit()) }; 32], taken: Cell::new([Word::uninit(); 32]) }
    }

    pub fn complete(&self) {
        self.taken.set(self.brought.each_ref().map(Cell::get));
    }
}

pub struct Fiber {
    pub state: State,
    /// `None` once it has exited.
    coroutine: Option<Coroutine<(), State, ()>>,
}

impl Fiber {
    /// # Safety
    /// The fiber is dropped before `run` is, and before the place's shared memory. The scheduler keeps [`Machine`]'s
    /// word.
    pub unsafe fn new(run: &dyn Fn(Block<'_>), place: Place, exchange: Rc<Exchange>) -> Self {
        // SAFETY: the caller's promise.
        let run = unsafe { mem::transmute::<&dyn Fn(Block<'_>), &'static dyn Fn(Block<'_>)>(run) };
        let stack = SPARE_STACKS.with_borrow_mut(Vec::pop);
        let stack =
            stack.unwrap_or_else(|| DefaultStack::new(STACK_BYTES).expect("no memory for an emulated thread's stack"));
        let coroutine = Coroutine::with_stack(stack, move |yielder, ()| {
            let machine = Running { place, exchange, yielder };
            // SAFETY: the caller's promise.
            run(Block::new(unsafe { Thread::new(&machine) }));
        });
        Self { state: State::Ready, coroutine: Some(coroutine) }
    }

    /// Runs it until it next waits. Its panic passes through.
    pub fn resume(&mut self) {
        self.state = match self.coroutine.as_mut().map(|coroutine| coroutine.resume(())) {
            Some(CoroutineResult::Yield(state)) => state,
            _ => {
                SPARE_STACKS.with_borrow_mut(|spare| spare.extend(self.coroutine.take().map(Coroutine::into_stack)));
                State::Exited
            }
        };
    }
}

struct Running<'a> {
    place: Place,
    exchange: Rc<Exchange>,
    yielder: &'a Yielder<(), State>,
}

impl Machine for Running<'_> {
    fn place(&self) -> Place {
        self.place
    }

    fn meet_block(&self, site: Site) {
        self.yielder.suspend(State::AtBarrier(site));
    }

    fn meet_warp(&self, site: Site, word: Word) -> [Word; 32] {
        self.exchange.brought[self.place.thread as usize % 32].set(word);
        self.yielder.suspend(State::AtWarpCollective(site));
        self.exchange.taken.get()
    }

    fn pause(&self) {
        self.yielder.suspend(State::Paused);
    }
}
