//! Who owns which unknowns, and the exchange of those that other ranks read.

use std::fmt;
use std::ops::Range;

use mpi::collective::SystemOperation;
use mpi::datatype::{Partition, PartitionMut};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Equivalence, Source};
use mpi::{Count, Rank};

use crate::base::Error;
use crate::base::limits::GHOSTS;

/// One rank's share of the unknowns: those it owns, and its *ghosts*, which it reads from other ranks.
///
/// The unknowns are numbered globally, rank after rank. A rank's *local* vector has its own, followed by
/// its ghosts in the order given. Drop a halo before MPI's `Universe`.
pub struct Halo {
    pub(super) ranks: SimpleCommunicator,
    owned: Range<usize>,
    unknowns: usize,
    ghosts: Vec<usize>,
    /// For each neighbor, the local places that it reads.
    sends: Vec<(Rank, Vec<usize>)>,
    /// For each neighbor, the local places that it fills.
    receives: Vec<(Rank, Vec<usize>)>,
}

impl Halo {
    /// Agrees on the numbering and the neighbors, from how many unknowns this rank owns and the global numbers
    /// of its ghosts. All ranks must call it.
    ///
    /// # Errors
    /// [`Error::Ghost`] for a ghost that is repeated or that no other rank owns. The other ranks get
    /// [`Error::OtherRank`].
    pub fn new(ranks: &impl Communicator, owned: usize, ghosts: &[usize]) -> Result<Self, Error> {
        // Messages on a communicator of our own cannot be taken for the user's.
        let ranks = ranks.duplicate();
        let starts = starts(&ranks, owned);
        let (rank, unknowns) = (ranks.rank() as usize, starts[starts.len() - 1]);
        let owned = starts[rank]..starts[rank + 1];
        let mut sorted: Vec<(usize, usize)> = ghosts.iter().copied().zip(owned.len()..).collect();
        sorted.sort_unstable();
        let repeated = sorted.windows(2).find(|pair| pair[0].0 == pair[1].0).map(|pair| pair[0].0);
        let invalid = ghosts.iter().copied().find(|ghost| *ghost >= unknowns || owned.contains(ghost));
        let checked = repeated.or(invalid).map_or(Ok(()), |index| Err(Error::Ghost { index, unknowns }));
        agree(&ranks, checked.and(GHOSTS.check(ghosts.len())))?;

        let (wanted, places): (Vec<usize>, Vec<usize>) = sorted.into_iter().unzip();
        let before = |start: &usize| wanted.partition_point(|ghost| ghost < start);
        let wanted_counts: Vec<Count> =
            starts.windows(2).map(|s| (before(&s[1]) - before(&s[0])) as Count).collect();
        let mut asked_counts: Vec<Count> = vec![0; wanted_counts.len()];
        ranks.all_to_all_into(&wanted_counts[..], &mut asked_counts[..]);
        let total = asked_counts.iter().map(|&count| count as usize).sum();
        agree(&ranks, GHOSTS.check(total))?;

        let mut asked = vec![0_usize; total];
        ranks.all_to_all_varcount_into(
            &Partition::new(&wanted[..], &wanted_counts[..], offsets(&wanted_counts)),
            &mut PartitionMut::new(&mut asked[..], &asked_counts[..], offsets(&asked_counts)),
        );
        asked.iter_mut().for_each(|index| *index -= owned.start);
        let (sends, receives) = (by_neighbor(&asked, &asked_counts), by_neighbor(&places, &wanted_counts));
        Ok(Self { ranks, owned, unknowns, ghosts: ghosts.to_vec(), sends, receives })
    }

    /// The global numbers of this rank's own unknowns.
    pub fn owned(&self) -> Range<usize> {
        self.owned.clone()
    }

    /// The global numbers of its ghosts.
    pub fn ghosts(&self) -> &[usize] {
        &self.ghosts
    }

    /// The number of unknowns on all ranks together.
    pub fn unknowns(&self) -> usize {
        self.unknowns
    }

    /// The global number of a place in the local vector.
    pub(super) fn global(&self, local: usize) -> usize {
        local.checked_sub(self.owned.len()).map_or(self.owned.start + local, |ghost| self.ghosts[ghost])
    }

    /// Makes `local` this rank's `owned` values, followed by its ghosts' from their owners. All ranks must call it.
    ///
    /// # Errors
    /// [`Error::InputLength`] if `owned` has another length than the halo was made for. The other ranks get
    /// [`Error::OtherRank`].
    pub fn exchange<T: Equivalence + Copy + Default>(
        &self,
        owned: &[T],
        local: &mut Vec<T>,
    ) -> Result<(), Error> {
        let (expected, found) = (self.owned.len(), owned.len());
        agree(
            &self.ranks,
            if found == expected { Ok(()) } else { Err(Error::InputLength { input: 0, expected, found }) },
        )?;

        let read = |(_, places): &(Rank, Vec<usize>)| places.iter().map(|&place| owned[place]).collect();
        let outgoing: Vec<Vec<T>> = self.sends.iter().map(read).collect();
        local.clear();
        local.extend_from_slice(owned);
        local.resize(owned.len() + self.ghosts.len(), T::default());
        mpi::request::multiple_scope(outgoing.len(), |scope, requests| {
            for ((rank, _), message) in self.sends.iter().zip(&outgoing) {
                requests.add(self.ranks.process_at_rank(*rank).immediate_send(scope, &message[..]));
            }
            for (rank, places) in &self.receives {
                let (message, _) = self.ranks.process_at_rank(*rank).receive_vec::<T>();
                places.iter().zip(message).for_each(|(&place, value)| local[place] = value);
            }
            requests.wait_all(&mut Vec::new());
        });
        Ok(())
    }
}

impl fmt::Debug for Halo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Halo")
            .field("owned", &self.owned)
            .field("ghosts", &self.ghosts.len())
            .field("unknowns", &self.unknowns)
            .finish_non_exhaustive()
    }
}

/// Where each rank's share starts if this one's has `length` items, and where the last one ends.
pub(super) fn starts(ranks: &SimpleCommunicator, length: usize) -> Vec<usize> {
    let mut starts = vec![0; ranks.size() as usize + 1];
    ranks.all_gather_into(&length, &mut starts[1..]);
    (1..starts.len()).for_each(|rank| starts[rank] += starts[rank - 1]);
    starts
}

/// Fails on every rank if it does on any, so that none goes on to wait for one that has stopped.
pub(super) fn agree<T>(ranks: &SimpleCommunicator, outcome: Result<T, Error>) -> Result<T, Error> {
    let (own, mut first) = (if outcome.is_ok() { Rank::MAX } else { ranks.rank() }, Rank::MAX);
    ranks.all_reduce_into(&own, &mut first, SystemOperation::min());
    let value = outcome?;
    if first == Rank::MAX { Ok(value) } else { Err(Error::OtherRank { rank: first as usize }) }
}

fn offsets(counts: &[Count]) -> Vec<Count> {
    counts.iter().scan(0, |next, count| Some(std::mem::replace(next, *next + count))).collect()
}

fn by_neighbor(places: &[usize], counts: &[Count]) -> Vec<(Rank, Vec<usize>)> {
    let shares = (0..).zip(counts.iter().zip(offsets(counts))).filter(|(_, (count, _))| **count > 0);
    shares
        .map(|(rank, (&count, offset))| (rank, places[offset as usize..][..count as usize].to_vec()))
        .collect()
}
