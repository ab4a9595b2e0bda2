//! Data that is described first and loaded later.

use clkern::shape::D3;
use clkern::{Access, Float2, ImageFormat, ImageLoader, Loader, Queue, Result};

use crate::double_each;
use crate::support::{assert_mentions, create_private_queue, get_error_message};

#[test]
fn one_loader_loads_into_many_contexts_and_its_clones_share_the_data() -> Result<()> {
    let points = [Float2::new(1.0, 2.0), Float2::new(3.0, 4.0)];
    let loader = Loader::new(&points[..]);
    assert_eq!(loader.clone().data().as_ptr(), loader.data().as_ptr());
    for queue in [Queue::new()?, create_private_queue()?] {
        assert_eq!(queue.download(&loader.load(&queue)?)?, points);
        assert!(Loader::<u8>::new([]).load(&queue)?.is_empty());
    }
    Ok(())
}

#[test]
fn what_it_loads_is_read_only_unless_asked_otherwise() -> Result<()> {
    let (loader, queue) = (Loader::new(vec![1, 2]), Queue::new()?);
    assert_mentions(
        &get_error_message(double_each(&queue, 2, &mut loader.load(&queue)?)),
        &["ReadOnly"],
    );
    let writable = loader.access(Access::ReadWrite);
    let mut buffer = writable.load(&queue)?;
    double_each(&queue, 2, &mut buffer)?;
    assert_eq!(queue.download(&buffer)?, [2, 4]);
    assert_eq!(queue.download(&writable.load(&queue)?)?, [1, 2]);
    Ok(())
}

#[test]
fn rows_are_concatenated_and_must_have_equal_lengths() -> Result<()> {
    let (rows, queue) = (
        vec![vec![1.0, 2.0, 3.0], vec![4.0, 5.0, 6.0_f64]],
        Queue::new()?,
    );
    assert_eq!(
        queue.download(&Loader::from_rows(&rows)?.load(&queue)?)?,
        rows.concat()
    );

    let get_rejection = |rows: &[&[u8]]| get_error_message(Loader::from_rows(rows));
    assert_eq!(
        get_rejection(&[&[1, 2], &[3, 4], &[5]]),
        "row 2 has 1 elements, but row 0 has 2"
    );
    assert_eq!(
        get_rejection(&[&[1], &[]]),
        "row 1 has 0 elements, but row 0 has 1"
    );
    assert_mentions(
        &get_rejection(&[&[], &[]]),
        &["row 0 has 0 elements", "at least 1"],
    );
    assert_mentions(&get_rejection(&[]), &["0 rows"]);
    Ok(())
}

#[test]
fn pixels_are_checked_at_once_and_loaded_later() -> Result<()> {
    let pixels: Vec<u8> = (0..24).collect();
    let picture: ImageLoader = ImageLoader::new([3, 2], ImageFormat::RGBA8, &pixels)?;
    for queue in [Queue::new()?, create_private_queue()?] {
        let image = picture.clone().load(&queue)?;
        assert_eq!((image.size(), image.access()), ([3, 2], Access::ReadOnly));
        assert_eq!(queue.download_image::<u8>(&image)?, pixels);
        assert_eq!(
            picture
                .clone()
                .access(Access::ReadWrite)
                .load(&queue)?
                .access(),
            Access::ReadWrite
        );
    }
    assert_mentions(
        &get_error_message(ImageLoader::<D3>::new(
            [3, 2, 2],
            ImageFormat::RGBA8,
            &pixels,
        )),
        &["take 48", "there are 24"],
    );
    assert_mentions(
        &get_error_message(ImageLoader::<D3>::new(
            [3, 0, 2],
            ImageFormat::RGBA8,
            &[0_u8; 0],
        )),
        &["[3, 0, 2]"],
    );
    assert!(ImageLoader::<D3>::new([usize::MAX; 3], ImageFormat::RGBA8, &pixels).is_err());
    Ok(())
}
