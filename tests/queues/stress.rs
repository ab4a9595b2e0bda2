//! Sixteen threads pass buffers among four queues and two devices, and agree with a sequential model.
//!
//! Each buffer and its model are under one lock, so the order of the borrows is the order of the model.
//! No thread waits for the device before it unlocks.

use std::sync::{Barrier, RwLock};
use std::thread;

use clkern::kernels::{fill, fill_at};
use clkern::{Buffer, Context, Device, Error, Queue, Result, kernel};

use crate::support::{expect_test_passed, make_child_command};
use crate::{add, spin};

const THREADS: u64 = 16;
const STEPS: usize = 400;
const LEN: usize = 512;

#[kernel(source = "kernel void mix(global int *x, global const int *y) {
    size_t i = get_global_id(0);
    x[i] = (x[i] ^ y[get_global_size(0) - 1 - i] >> 1) & 0xffffff;
}")]
fn mix(x: &mut Buffer<i32>, y: &Buffer<i32>);

#[derive(Clone)]
struct Model {
    values: Vec<i32>,
    is_poisoned: bool,
}

impl Model {
    fn of(value: i32) -> Self {
        Self {
            values: vec![value; LEN],
            is_poisoned: false,
        }
    }

    #[track_caller]
    fn check(&self, seen: Result<Vec<i32>>) {
        match seen {
            Ok(values) => {
                assert!(!self.is_poisoned, "poisoned data was read as good");
                let wrong = (0..LEN).find(|&i| values[i] != self.values[i]);
                assert_eq!(wrong.map(|i| (i, values[i], self.values[i])), None);
            }
            Err(error) => assert!(
                self.is_poisoned && matches!(error, Error::OutOfBounds { .. }),
                "{error}"
            ),
        }
    }
}

type Slot = RwLock<(Buffer<i32>, Model)>;

fn mutate_buffer(queue: &Queue, slot: &Slot, random: &mut fastrand::Rng) -> Result<()> {
    let (buffer, model) = &mut *slot.write().unwrap();
    let (value, start) = (random.i32(0..1000), random.usize(..LEN));
    match random.u8(..16) {
        0..6 => {
            add(queue, LEN - start, &mut buffer.slice_mut(start..)?, value)?;
            model.values[start..].iter_mut().for_each(|x| *x += value);
        }
        6 | 7 => {
            queue.write(&mut buffer.slice_mut(start..)?, &vec![value; LEN - start])?;
            model.values[start..].fill(value);
            model.is_poisoned &= start > 0;
        }
        8 => fill(queue, buffer, value).map(|()| *model = Model::of(value))?,
        9 => queue
            .map_write(buffer, .., |_| value)
            .map(|()| *model = Model::of(value))?,
        10 => queue
            .zeros(LEN)
            .map(|fresh| (*buffer, *model) = (fresh, Model::of(0)))?,
        11 => *buffer = queue.duplicate(buffer)?,
        12 | 13 => {
            buffer.truncate(start + 1);
            queue.resize(buffer, LEN)?;
            model.values[start + 1..].fill(0);
        }
        14 => {
            fill_at(queue, buffer, &queue.upload(&[LEN as u32])?, value)?;
            model.is_poisoned = true;
        }
        _ => {
            buffer.clear_fault();
            model.is_poisoned = false;
        }
    }
    Ok(())
}

fn combine_buffers(queue: &Queue, slots: &[Slot], random: &mut fastrand::Rng) -> Result<()> {
    let to = random.usize(..slots.len());
    let from = (to + random.usize(1..slots.len())) % slots.len();
    // Locks are taken in the order of their indexes.
    let early = (from < to).then(|| slots[from].read().unwrap());
    let (target, model) = &mut *slots[to].write().unwrap();
    let (source, other) = &*early.unwrap_or_else(|| slots[from].read().unwrap());
    if random.u8(..4) == 0 {
        return queue.copy(target, source).map(|()| *model = other.clone());
    }
    mix(queue, LEN, target, source)?;
    for (x, y) in model.values.iter_mut().zip(other.values.iter().rev()) {
        *x = (*x ^ y >> 1) & 0xff_ffff;
    }
    model.is_poisoned |= other.is_poisoned;
    Ok(())
}

fn check_contents(queue: &Queue, slot: &Slot, random: &mut fastrand::Rng) -> Result<()> {
    let guard = slot.read().unwrap();
    let (buffer, model) = (&guard.0, guard.1.clone());
    match random.u8(..3) {
        0 => model.check(queue.download(buffer)),
        1 => model.check(queue.map(buffer, .., <[i32]>::to_vec)),
        _ => {
            let transfer = queue.download_async(buffer)?;
            drop(guard);
            model.check(transfer.wait());
        }
    }
    Ok(())
}

#[test]
fn on_all_devices_of_the_platform() -> Result<()> {
    let context = Context::new(Device::best()?.platform()?.devices())?;
    println!("{} devices", context.devices().len());
    let queues = context
        .devices()
        .iter()
        .cycle()
        .take(4)
        .map(|device| context.queue(device));
    let queues = queues.collect::<Result<Vec<_>>>()?;
    let slots = (0..10).map(|_| Ok(RwLock::new((queues[0].zeros(LEN)?, Model::of(0)))));
    let (slots, start) = (
        slots.collect::<Result<Vec<Slot>>>()?,
        Barrier::new(THREADS as usize),
    );

    let work = |seed| {
        let random = &mut fastrand::Rng::with_seed(seed);
        start.wait();
        (0..STEPS).try_for_each(|_| {
            let (queue, slot) = (
                &queues[random.usize(..4)],
                &slots[random.usize(..slots.len())],
            );
            match random.u8(..42) {
                0..18 => mutate_buffer(queue, slot, random),
                18..32 => combine_buffers(queue, &slots, random),
                32..39 => check_contents(queue, slot, random),
                // A device that keeps up with the host would hide a missing wait.
                39..41 => spin(queue, 1, &mut queue.zeros(1)?, 100_000),
                _ => match queue.finish() {
                    Err(Error::OutOfBounds { .. }) => Ok(()),
                    other => other,
                },
            }
        })
    };
    thread::scope(|scope| {
        let threads: Vec<_> = (0..THREADS)
            .map(|seed| scope.spawn(move || work(seed)))
            .collect();
        threads
            .into_iter()
            .try_for_each(|thread| thread.join().unwrap())
    })?;

    for slot in slots {
        let (mut buffer, model) = slot.into_inner().unwrap();
        model.check(queues[0].download(&buffer));
        buffer.clear_fault();
        assert_eq!(queues[1].download(&buffer)?, model.values);
    }
    Ok(())
}

/// Other drivers ignore the variable, and offer the devices that they have.
#[test]
fn on_two_pocl_devices() -> Result<()> {
    let output = expect_test_passed(
        make_child_command("stress::on_all_devices_of_the_platform")
            .env("POCL_DEVICES", "pthread pthread")
            .output(),
    );
    let is_pocl = Device::best()?.platform()?.name() == "Portable Computing Language";
    assert!(!is_pocl || output.contains("2 devices"), "{output}");
    Ok(())
}
