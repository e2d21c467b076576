//! Makes a variant of any filter that takes a ready-made hash, in Rust, C or C++.
//!
//! It gets our hash and, in batches, our vectorised hashing stage, so that what is compared is the
//! filters alone.

use bloomlab::hash::{AnyHash, Digester, HashFunction, Xxh3};
use bloomlab::{Error, Plan, with_keys};

use crate::registry::{Call, Factory, Keys, Request, Subject, Variant};

/// A filter of 64-bit hashes.
pub trait Peer: Send + Sync + Sized + 'static {
    /// Whether the one-key calls are reached only through the chunk calls, as they are in C++.
    const CHUNKS_ONLY: bool = false;

    /// Whether it mixes integer keys itself, and so is given them as they are.
    const MIXES_INTS: bool = false;

    fn plan(request: &Request) -> Result<Plan, Error>;

    fn new(request: &Request) -> Result<Self, Error>;

    fn bytes(&self) -> u64;

    /// Returns whether the hash was accepted.
    fn insert(&mut self, hash: u64) -> bool;

    fn contains(&self, hash: u64) -> bool;

    #[inline]
    fn insert_chunk(&mut self, hashes: &[u64], _call: Call) -> usize {
        hashes.iter().take_while(|&&hash| self.insert(hash)).count()
    }

    #[inline]
    fn contains_chunk(&self, hashes: &[u64], _call: Call, answers: &mut [bool]) {
        for (answer, &hash) in answers.iter_mut().zip(hashes) {
            *answer = self.contains(hash);
        }
    }

    fn remove(&mut self, _hash: u64) -> bool {
        false
    }

    fn finish(&mut self) -> Result<(), Error> {
        Ok(())
    }

    fn clear(&mut self) -> bool {
        false
    }
}

/// The variant of `P`, to add to a registry.
pub fn variant<P: Peer>(name: &'static str, summary: &'static str) -> Variant {
    Variant::new(name, summary, Maker::<P>(std::marker::PhantomData))
}

struct Maker<P>(std::marker::PhantomData<P>);

impl<P: Peer> Factory for Maker<P> {
    fn plan(&self, request: &Request) -> Result<Plan, Error> {
        P::plan(request)
    }

    fn build(&self, request: &Request) -> Result<Box<dyn Subject>, Error> {
        P::plan(request)?;
        let peer = P::new(request)?;
        Ok(if request.hash == AnyHash::default() {
            Box::new(Hashed(peer, Digester::new(&request.config_with(Xxh3))))
        } else {
            Box::new(Hashed(peer, Digester::new(&request.config())))
        })
    }
}

struct Hashed<P, H>(P, Digester<H>);

impl<P: Peer, H: HashFunction> Subject for Hashed<P, H> {
    fn insert(&mut self, keys: Keys<'_>, call: Call) -> usize {
        let (peer, digester) = (&mut self.0, self.1);
        if let Keys::Ints(ints) = keys
            && P::MIXES_INTS
        {
            return peer.insert_chunk(ints, call);
        }
        with_keys!(keys, keys => {
            if call == Call::Single && !P::CHUNKS_ONLY {
                return keys.iter().take_while(|key| peer.insert(digester.digest(key))).count();
            }
            let mut accepted = 0;
            digester.for_each_chunk(keys, |first, hashes| {
                if accepted == first {
                    accepted += peer.insert_chunk(hashes, call);
                }
            });
            accepted
        })
    }

    fn contains(&self, keys: Keys<'_>, call: Call, answers: &mut [bool]) {
        let Self(peer, digester) = self;
        if let Keys::Ints(ints) = keys
            && P::MIXES_INTS
        {
            return peer.contains_chunk(ints, call, answers);
        }
        with_keys!(keys, keys => if call == Call::Single && !P::CHUNKS_ONLY {
            for (answer, key) in answers.iter_mut().zip(keys) {
                *answer = peer.contains(digester.digest(key));
            }
        } else {
            digester.for_each_chunk(keys, |first, hashes| {
                peer.contains_chunk(hashes, call, &mut answers[first..][..hashes.len()]);
            });
        });
    }

    fn remove(&mut self, keys: Keys<'_>, _: Call) -> usize {
        let (peer, digester) = (&mut self.0, self.1);
        if let Keys::Ints(ints) = keys
            && P::MIXES_INTS
        {
            return ints.iter().filter(|&&int| peer.remove(int)).count();
        }
        with_keys!(keys, keys => keys.iter().filter(|key| peer.remove(digester.digest(key))).count())
    }

    fn bytes(&self) -> u64 {
        self.0.bytes()
    }

    fn finish(&mut self) -> Result<(), Error> {
        self.0.finish()
    }

    fn clear(&mut self) -> bool {
        self.0.clear()
    }
}
