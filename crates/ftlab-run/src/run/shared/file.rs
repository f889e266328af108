//! An aged drive as a file.
//!
//! | bytes | |
//! |---|---|
//! | 16, 4 | [`MAGIC`] and [`VERSION`] |
//! | 8 and so many | the key, ageing's outcome and the state of each unit, in Postcard |
//! | up to 5 for each page | its owner |
//! | 16 | XXH3-128 of the last two |

use std::fs::File;
use std::io;
use std::io::{Read, Write};
use std::path::Path;

use ftlab_core::Result;
use ftlab_ftl::gc::{Image, Owners};
use ftlab_nand::Geometry;
use xxhash_rust::xxh3::Xxh3;

use super::Aged;
use crate::run::Phase;
use crate::run::progress::Pacer;

const MAGIC: [u8; 16] = *b"ftlab aged drive";
const VERSION: u32 = 2;
/// All but the head and the owners.
const FRAME_BYTES: u64 = 16 + 4 + 8 + 16;
/// Read between two reports of progress, and summed while still in this machine's cache.
const PIECE_BYTES: usize = 1 << 18;

pub(super) fn write(out: &mut impl Write, key: &str, aged: &Aged) -> io::Result<()> {
    let Aged { image, outcome } = aged;
    let head = postcard::to_allocvec(&(key, outcome, &image.segments));
    let head = head.map_err(io::Error::other)?;
    let mut hash = Xxh3::new();
    hash.update(&head);
    hash.update(image.owners.bytes());
    let parts: [&[u8]; 6] = [
        &MAGIC,
        &VERSION.to_le_bytes(),
        &(head.len() as u64).to_le_bytes(),
        &head,
        image.owners.bytes(),
        &hash.digest128().to_le_bytes(),
    ];
    parts.into_iter().try_for_each(|part| out.write_all(part))
}

/// `None` unless the file holds the drive of this key, whole.
pub(super) fn read(
    path: &Path,
    key: &str,
    geometry: &Geometry,
    pacer: &mut Pacer,
) -> Result<Option<Aged>> {
    let total = Owners::size(geometry);
    let Some((mut file, head)) = open(path, total) else {
        return Ok(None);
    };
    let (mut hash, mut owners) = (Xxh3::new(), Owners::new(geometry));
    hash.update(&head);
    for (number, piece) in owners.bytes_mut().chunks_mut(PIECE_BYTES).enumerate() {
        if file.read_exact(piece).is_err() {
            return Ok(None);
        }
        hash.update(piece);
        pacer.report(Phase::Preconditioning, (number * PIECE_BYTES) as u64, total)?;
    }
    if next(&mut file).map(u128::from_le_bytes) != Some(hash.digest128()) {
        return Ok(None);
    }
    let head = postcard::from_bytes::<(&str, _, _)>(&head).ok();
    let head = head.filter(|&(stored_key, ..)| stored_key == key);
    Ok(head.map(|(_, outcome, segments)| Aged {
        image: Image { segments, owners },
        outcome,
    }))
}

/// Gives the head too, if the file is of this version and as long as it says.
fn open(path: &Path, owners_bytes: u64) -> Option<(File, Vec<u8>)> {
    let mut file = File::open(path.is_file().then_some(path)?).ok()?;
    let head_bytes = (file.metadata().ok()?.len()).checked_sub(FRAME_BYTES + owners_bytes)?;
    let is_ours = next(&mut file)? == MAGIC
        && next(&mut file)? == VERSION.to_le_bytes()
        && next(&mut file)? == head_bytes.to_le_bytes();
    let mut head = vec![0; is_ours.then_some(head_bytes as usize)?];
    file.read_exact(&mut head).ok()?;
    Some((file, head))
}

fn next<const N: usize>(file: &mut File) -> Option<[u8; N]> {
    let mut bytes = [0; N];
    file.read_exact(&mut bytes).ok().map(|()| bytes)
}
